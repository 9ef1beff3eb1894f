"""The whole `fit` command on each set of the data folder, beside hmmlearn.

hmmlearn gets the frames already read and standardised, and the labels' transitions frozen. It fits
diagonal Gaussians from ten starts of at most fifty iterations, each ending early as it sees fit.
"""

import logging
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import Row, Setup, fastest
from hmmlearn.hmm import GaussianHMM

STARTS = 10
ITERATIONS = 50


def time(folder: Path) -> float:
    inputs, labels = pl.read_csv(folder / "inputs.csv"), pl.read_csv(folder / "labels.csv")
    lengths = inputs["sequence"].rle().struct.field("len").to_list()
    frames = inputs.drop("sequence").to_numpy().astype(np.float64)
    frames = (frames - frames.mean(axis=0)) / np.maximum(frames.std(axis=0), 1e-9)
    names, codes = np.unique(labels["label"].to_numpy(), return_inverse=True)
    within = (labels["sequence"][1:] == labels["sequence"][:-1]).to_numpy()
    counts = np.full((len(names), len(names)), 0.01)
    np.add.at(counts, (codes[:-1][within], codes[1:][within]), 1)

    def fit(implementation: str) -> None:
        for start in range(STARTS):
            chain = GaussianHMM(len(names), n_iter=ITERATIONS, random_state=start)
            chain.set_params(params="mc", init_params="mc", implementation=implementation)
            chain.startprob_ = counts.sum(axis=1) / counts.sum()
            chain.transmat_ = counts / counts.sum(axis=1, keepdims=True)
            chain.fit(frames, lengths)

    try:
        return fastest(lambda: fit("scaling"), repeats=1)
    except ValueError:  # Its faster form underflows on many features.
        return fastest(lambda: fit("log"), repeats=1)


def ours(setup: Setup, folder: Path) -> float:
    inputs, labels, out = folder / "inputs.csv", folder / "labels.csv", setup.scratch / "fit.lfm"
    return fastest(lambda: setup.labelfree("fit", inputs, "--labels", labels, "--out", out))


def rows(setup: Setup) -> Iterator[Row]:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    done = []
    for folder in sorted(inputs.parent for inputs in setup.data.glob("*/inputs.csv")):
        done.append(
            Row(f"`fit`, {folder.name}", "hmmlearn", time(folder), ours(setup, folder), 3, 1)
        )
        yield done[-1]
    their_mean = math.prod(row.theirs for row in done) ** (1 / len(done))
    our_mean = math.prod(row.ours for row in done) ** (1 / len(done))
    yield Row("`fit`, geometric mean", "hmmlearn", their_mean, our_mean, 8, 1)
