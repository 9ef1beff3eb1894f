"""Forward-backward and Viterbi on a dense chain, beside hmmlearn.

Both sides are handed each frame's likelihoods, so neither spends time on emissions.
"""

from collections.abc import Iterator

import numpy as np
from harness import FRAMES, UNTUNED, Row, Setup, Shape, fastest
from hmmlearn.base import BaseHMM
from numpy.typing import NDArray

TARGETS = {Shape(16, 6): 5, Shape(128, 26): 5}


class Given(BaseHMM):  # type: ignore[misc]
    """A chain whose observations are their own likelihoods, or for Viterbi their logarithms."""

    def _compute_likelihood(self, frames: NDArray[np.float64]) -> NDArray[np.float64]:
        return frames

    def _compute_log_likelihood(self, frames: NDArray[np.float64]) -> NDArray[np.float64]:
        return frames


def times(states: int) -> tuple[float, float]:
    rng = np.random.default_rng(0)
    chain = Given(states, implementation="scaling")
    transitions = rng.uniform(0.01, 1, (states, states))
    chain.transmat_ = transitions / transitions.sum(axis=1, keepdims=True)
    chain.startprob_ = np.full(states, 1 / states)
    evidence = rng.uniform(0, 1, (FRAMES, states))
    # hmmlearn's Viterbi works on logarithms, and ours on the likelihoods: each gets its own form.
    logarithms = np.log(evidence)
    return fastest(lambda: chain.predict_proba(evidence)), fastest(lambda: chain.decode(logarithms))


def rows(setup: Setup) -> Iterator[Row]:
    for shape in [*TARGETS, *UNTUNED]:
        states, target = shape.classes, TARGETS.get(shape, 1)
        works = [("Forward-backward", "smooth", 2), ("Viterbi", "viterbi", 1)]
        for (title, work, sweeps), theirs in zip(works, times(states), strict=True):
            ours, products = setup.timed(work, shape), sweeps * FRAMES * states**2
            yield Row(
                f"{title}, {states} states", "hmmlearn", theirs, ours, target, FRAMES, products
            )
