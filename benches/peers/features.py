"""The RBM beside scikit-learn's, and word vectors in gensim: `features.py PROGRAMS DATA_FOLDER`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from gensim.models import KeyedVectors
from harness import Setup
from numpy.typing import NDArray
from sklearn.neural_network import BernoulliRBM

Array = NDArray[np.float64]

UNITS = 64
# Ours, by default. scikit-learn gets as many, at each of these rates.
EPOCHS = 30
RATES = [0.03, 0.1, 0.3, 1.0]
WORDS = "elizabeth,sister,happy,letter,walked,longbourn,two,could,morning,pride"


def bits(path: Path) -> Array:
    return np.asarray(pl.read_csv(path).drop("sequence", "label", strict=False).to_numpy(), float)


def pseudo_likelihood(frames: Array, weights: Array, hidden: Array, visible: Array) -> float:
    """The mean of Σᵢ ln p(xᵢ | the other bits). scikit-learn's own score samples one bit."""
    sums, total = frames @ weights + hidden, 0.0
    before = np.logaddexp(0, sums).sum(axis=1)
    for flip, row, bias in zip((1 - 2 * frames).T, weights, visible, strict=True):
        after = np.logaddexp(0, sums + flip[:, None] * row).sum(axis=1) + flip * bias
        total -= float(np.logaddexp(0, after - before).mean())
    return total


def machines(setup: Setup) -> None:
    folder = setup.data / "ocr-letters"
    taught, held_out = bits(folder / "inputs.csv"), bits(folder / "test.csv")
    printed = subprocess.check_output(
        [setup.programs / "machine", folder / "inputs.csv", f"{UNITS}"]
    )
    layer, visible = np.split(np.array(json.loads(printed)), [-taught.shape[1]])
    layer = layer.reshape(-1, UNITS)
    print(f"| RBM of {UNITS} units | Held-out pseudo-likelihood, in nats a frame |\n|---|--:|")
    print(f"| labelfree | {pseudo_likelihood(held_out, layer[:-1], layer[-1], visible):.2f} |")
    taught = np.random.default_rng(0).permutation(taught)
    for rate in RATES:
        peer = BernoulliRBM(UNITS, learning_rate=rate, batch_size=64, n_iter=EPOCHS, random_state=0)
        peer.fit(taught)
        parameters = peer.components_.T, peer.intercept_hidden_, peer.intercept_visible_
        print(f"| scikit-learn, rate {rate} | {pseudo_likelihood(held_out, *parameters):.2f} |")


def embeddings(setup: Setup) -> None:
    novel, path = setup.data / "text/en-austen-pride-and-prejudice.txt", setup.scratch / "novel.vec"
    setup.labelfree("embed", novel, "--out", path, "--near", WORDS, "--json")
    ours = json.loads((setup.scratch / "stdout").read_bytes())
    vectors = KeyedVectors.load_word2vec_format(path)
    agreed = sum(
        [word for word, _ in vectors.most_similar(own, topn=len(near))]
        == [word for word, _ in near]
        for own, near in ours["neighbours"].items()
    )
    print(f"\ngensim loads {len(vectors)} of {ours['words']} vectors, and lists the same", end=" ")
    print(f"neighbours for {agreed} of {len(ours['neighbours'])} words")


def main(programs: str, data: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(Path(programs), Path(data), Path(scratch))
        machines(setup)
        embeddings(setup)


if __name__ == "__main__":
    main(*sys.argv[1:])
