"""K-means++ seeding, ten of Lloyd's rounds and the final assignment, beside scikit-learn.

The codebook has ten entries for each class, as in a fit.
"""

from collections.abc import Iterator

import numpy as np
from harness import FRAMES, UNTUNED, Row, Setup, Shape, fastest
from sklearn.cluster import KMeans, kmeans_plusplus

TARGETS = {Shape(16, 6): 2, Shape(128, 26): 2}
ROUNDS = 10
SEEDING_FRAMES = 32


def time(shape: Shape) -> float:
    """Seeded as ours is, from a few frames with one trial, which is faster than its default."""
    frames = np.random.default_rng(0).uniform(-1, 1, (FRAMES, shape.features)).astype(np.float32)

    def fit() -> None:
        few = frames[: SEEDING_FRAMES * shape.classes]
        seeds, _ = kmeans_plusplus(few, shape.classes, n_local_trials=1, random_state=0)
        KMeans(shape.classes, init=seeds, max_iter=ROUNDS, tol=0).fit(frames)

    return fastest(fit)


def rows(setup: Setup) -> Iterator[Row]:
    for shape in [*TARGETS, *UNTUNED]:
        size = Shape(shape.features, 10 * shape.classes)
        work = (ROUNDS + 1) * FRAMES * size.features * size.classes
        ours, target = setup.timed("codebook", size), TARGETS.get(shape, 1)
        yield Row(f"Codebook, {size}", "scikit-learn", time(size), ours, target, FRAMES, work)
