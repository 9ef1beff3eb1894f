"""The `predict` command on a million frames, CSV in to CSV out, beside polars, NumPy and hmmlearn.

Both sides read the same table, scale it, run a softmax layer, smooth under the same dense chain,
and write each frame's sequence, number, label and confidence.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from decoders import Given
from harness import Row, Setup, Shape, fastest
from numpy.typing import NDArray

SHAPE = Shape(16, 6)
ROWS = 1_000_000
SEQUENCES = [1, 1000]
FITTED_ROWS = 20_000
LABELS = [f"class{index}" for index in range(SHAPE.classes)]


def transitions() -> NDArray[np.float64]:
    """A cycle with unequal durations, and a small chance of any other step."""
    leaving = 1 / np.linspace(8, 40, SHAPE.classes)
    matrix = np.diag(1 - leaving) + np.roll(np.diag(leaving), 1, axis=1) + 1e-4
    normalised: NDArray[np.float64] = matrix / matrix.sum(axis=1, keepdims=True)
    return normalised


def frames() -> pl.DataFrame:
    rng = np.random.default_rng(0)
    classes = np.arange(ROWS // 8) % SHAPE.classes
    labels = np.repeat(classes, rng.geometric(1 - np.diag(transitions())[classes]))[:ROWS]
    values = rng.normal(size=SHAPE[::-1])[labels] + rng.normal(size=(ROWS, SHAPE.features))
    return pl.from_numpy(values, [f"x{index}" for index in range(SHAPE.features)])


def time(inputs: Path, out: Path) -> float:
    rng = np.random.default_rng(0)
    weights, bias = rng.normal(size=SHAPE).astype(np.float32), np.zeros(SHAPE.classes, np.float32)
    centre, gain = np.zeros(SHAPE.features, np.float32), np.full(SHAPE.features, 0.5, np.float32)
    chain = Given(SHAPE.classes, implementation="scaling")
    chain.transmat_, chain.startprob_ = transitions(), np.full(SHAPE.classes, 1 / SHAPE.classes)
    schema = {"sequence": pl.String} | {f"x{at}": pl.Float32 for at in range(SHAPE.features)}

    def predict() -> None:
        table = pl.read_csv(inputs, schema=schema)
        lengths = table["sequence"].rle().struct.field("len").to_numpy().astype(np.int64)
        scores = (table.drop("sequence").to_numpy() - centre) * gain @ weights + bias
        evidence = np.exp(scores - scores.max(axis=1, keepdims=True))
        posterior = chain.predict_proba(evidence, lengths)
        best = posterior.argmax(axis=1)
        columns = {
            "sequence": table["sequence"],
            "frame": np.arange(ROWS) - np.repeat(lengths.cumsum() - lengths, lengths),
            "label": pl.Series(LABELS).gather(best),
            "confidence": np.take_along_axis(posterior, best[:, None], axis=1)[:, 0],
        }
        pl.DataFrame(columns).write_csv(out, float_precision=4)

    return fastest(predict)


def ours(setup: Setup, model: Path, inputs: Path) -> float:
    return fastest(lambda: setup.labelfree("predict", model, inputs))


def rows(setup: Setup) -> Iterator[Row]:
    inputs, prior, model = (setup.scratch / name for name in ["in.csv", "prior.csv", "m.lfm"])
    table = frames()
    table.head(FITTED_ROWS).write_csv(inputs, float_precision=4)
    pl.from_numpy(transitions(), LABELS).write_csv(prior)
    setup.labelfree("fit", inputs, "--prior", prior, "--out", model, "--force")
    for count in SEQUENCES:
        names = pl.Series("sequence", np.arange(ROWS) * count // ROWS)
        table.select(names, pl.all()).write_csv(inputs, float_precision=4)
        work = f"`predict`, a million frames of {SHAPE} in {count:,} sequence{'s' * (count > 1)}"
        theirs = time(inputs, setup.scratch / "theirs.csv")
        yield Row(work, "polars, NumPy, hmmlearn", theirs, ours(setup, model, inputs), 2, 1)
