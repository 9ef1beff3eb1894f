"""Checks the core against JAX's automatic differentiation and hmmlearn's decoders.

    labelfree verify --cases cases.json
    python tests/reference.py cases.json

The file holds each problem and the core's results on every kernel. The results of labelfree's own
reference are in it too, and are not read here.
"""

from __future__ import annotations

import json
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from hmmlearn.base import BaseHMM
from jax.scipy.stats import norm
from numpy.typing import ArrayLike, NDArray

TOLERANCE = 1e-4

Problem = dict[str, Any]
Results = dict[str, ArrayLike]


def through(layers: list[list[int]], x: jax.Array, rest: jax.Array) -> jax.Array:
    """The last units of some layers, each given as its size and activation."""
    for units, activation in layers:
        layer, rest = jnp.split(rest, [(x.shape[1] + 1) * units])
        z = x @ layer[:-units].reshape(-1, units) + layer[-units:]
        x = [z, jax.nn.relu(z), jax.nn.sigmoid(z)][activation]
    return x


def objectives(problem: Problem) -> Results:
    """Objective (4), its two terms and its gradients."""
    task = problem["task"]
    frames = jnp.array(task["frames"])
    classes, order, gamma = task["classes"], task["order"], task["sharpness"]
    prior = jnp.array(task["prior"]).reshape([classes + 1] * order + [classes])
    ends = np.array(task["ends"])
    times = np.arange(ends[-1])
    age = times - np.repeat(np.append(0, ends[:-1]), np.diff(ends, prepend=0))

    def total(predictor: jax.Array, generator: jax.Array) -> tuple[jax.Array, Any]:
        scores = through([*task["hidden"], [classes, 0]], frames, predictor)
        q, means = jax.nn.softmax(gamma * scores), generator.reshape(-1, classes)
        # Sum the history out, one earlier frame at a time.
        logs = jnp.broadcast_to(prior, (len(times), *prior.shape))
        for back in range(1, order + 1):
            within = (age >= back)[:, None]
            earlier = jnp.hstack([jnp.roll(q, back, axis=0) * within, ~within])
            logs = jnp.einsum("th,th...->t...", earlier, logs)
        if task["are_symbols"]:
            emitted = frames @ jax.nn.log_softmax(gamma * means, axis=0)
        else:
            emitted = norm.logpdf(frames[:, :, None], means, gamma**-0.5).sum(axis=1)
        fit, regulariser = jnp.sum(q * logs), jnp.sum(q * emitted)
        return fit + task["lambda"] * regulariser, (fit, regulariser)

    differentiated = jax.jit(jax.value_and_grad(total, argnums=(0, 1), has_aux=True))
    (value, terms), gradients = differentiated(
        jnp.array(problem["predictor"]), jnp.array(problem["generator"])
    )
    return {
        "prior fit (2)": terms[0],
        "regulariser (3)": terms[1],
        "objective (4)": value,
        "gradient of (4), predictor": gradients[0],
        "gradient of (4), generator": gradients[1],
    }


def with_gradient(
    names: tuple[str, str], problem: Problem, objective: Callable[[jax.Array], jax.Array]
) -> Results:
    """An objective and its gradient, under these names."""
    results = jax.value_and_grad(objective)(jnp.array(problem["parameters"]))
    return dict(zip(names, results, strict=True))


def generator(problem: Problem) -> Results:
    """A weighted sum of the generator's weights, which a network gives for each class."""
    classes, by_weight = jnp.eye(problem["classes"]), jnp.array(problem["by_weight"])
    return with_gradient(
        ("generator network", "gradient of the generator network"),
        problem,
        lambda at: through(problem["layers"], classes, at).T.ravel() @ by_weight,
    )


def autoencoder(problem: Problem) -> Results:
    frames = jnp.array(problem["frames"])
    return with_gradient(
        ("reconstruction", "gradient of the reconstruction"),
        problem,
        lambda at: -jnp.sum((through(problem["layers"], frames, at) - frames) ** 2) / 2,
    )


def machine(problem: Problem) -> Results:
    frames = jnp.array(problem["frames"])

    def harmony(at: jax.Array) -> jax.Array:
        hidden = jax.nn.softplus(through([[problem["units"], 0]], frames, at))
        visible = frames * (at[-frames.shape[1] :] - problem["is_gaussian"] * frames / 2)
        return jnp.add(hidden.sum(), visible.sum())

    return with_gradient(("free energy", "gradient of the free energy"), problem, harmony)


def ranking(problem: Problem) -> Results:
    pairs, dimensions = np.array(problem["pairs"]), problem["dimensions"]

    def lead(at: jax.Array) -> jax.Array:
        table, scorer = jnp.split(at, [problem["vocabulary"] * dimensions])
        windows = table.reshape(-1, dimensions)[pairs].reshape(2 * len(pairs), -1)
        real, corrupted = through(problem["layers"], windows, scorer).reshape(-1, 2).T
        return -jax.nn.relu(1 - real + corrupted).sum()

    return with_gradient(("ranking", "gradient of the ranking"), problem, lead)


class GivenEvidence(BaseHMM):  # type: ignore[misc]
    """A model whose observations are the log-likelihood of each state."""

    def _compute_log_likelihood(self, logs: NDArray[np.float64]) -> NDArray[np.float64]:
        return logs


def decoders(problem: Problem) -> Results:
    """Forward-backward, the filter, and the nats that the core's Viterbi labels lose."""
    labels, evidence = np.array(problem["labels"]), np.array(problem["evidence"])
    states = len(labels)
    moves = np.full((states, states), problem["stray"])
    for source, target, chance in problem["moves"]:
        moves[source, target] += chance
    # hmmlearn's rows sum to one, so the chance of ending leads to a state that emits nothing.
    moves = np.pad(moves, (0, 1))
    moves[:, -1] = np.maximum(1 - moves.sum(axis=1), 0)
    model = GivenEvidence(n_components=states + 1)
    model.transmat_ = moves
    model.startprob_ = np.append(np.array(problem["starts"]) + problem["stray"], 0)

    evidence = np.maximum(evidence, problem["floor"] * evidence.max(axis=1, keepdims=True))
    never = -1e4
    logs = np.pad(np.log(evidence[:, labels]), ((0, 0), (0, 1)), constant_values=never)
    ending = logs.copy()
    ending[-1, :-1] += np.log(problem["ends"])
    to_classes = np.append(labels, -1)[:, None] == np.arange(evidence.shape[1])
    log_likelihood, posteriors = model.score_samples(ending)
    filtered = [model.predict_proba(logs[: t + 1])[-1] for t in range(len(logs))]
    on_path = np.where(to_classes[:, problem["viterbi"]].T, ending, never)
    return {
        "log-likelihood": log_likelihood,
        "smooth": posteriors @ to_classes,
        "filter": np.array(filtered) @ to_classes,
        "viterbi": model.decode(ending)[0] - model.decode(on_path)[0],
    }


PEERS: dict[str, tuple[str, Callable[[Problem], Results]]] = {
    "objectives": ("JAX", objectives),
    "generator": ("JAX", generator),
    "autoencoder": ("JAX", autoencoder),
    "machine": ("JAX", machine),
    "ranking": ("JAX", ranking),
    "decoders": ("hmmlearn", decoders),
}


def main(path: Path) -> bool:
    """Prints the largest error of each quantity, and says whether all pass."""
    jax.config.update("jax_enable_x64", True)  # type: ignore[no-untyped-call]
    errors: dict[tuple[str, str], list[float]] = defaultdict(list)
    cases = json.loads(path.read_text(encoding="utf-8"))
    for case in cases:
        if case["kind"] not in PEERS:
            continue
        peer, solve = PEERS[case["kind"]]
        for quantity, result in solve(case["problem"]).items():
            expected = np.ravel(result)
            found = [c["found"] for c in case["comparisons"] if c["quantity"] == quantity]
            # Of a long gradient, `verify` keeps some entries, evenly spread.
            kept = len(found[0])
            if quantity.startswith("gradient"):
                expected = expected[np.arange(kept) * (len(expected) - 1) // max(kept - 1, 1)]
            largest = np.abs(np.array(found, dtype=float) - expected).max()
            errors[peer, quantity].append(largest / max(1, np.abs(expected).max()))
    for (peer, quantity), each in errors.items():
        print(f"{peer:9} {quantity:33} {np.max(each):.1e} in {len(each)} problems")
    is_complete = PEERS.keys() <= {case["kind"] for case in cases}
    return is_complete and all(np.max(each) <= TOLERANCE for each in errors.values())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(
        0 if main(Path(sys.argv[1])) else f"an error is over {TOLERANCE}, or a peer had no case"
    )
