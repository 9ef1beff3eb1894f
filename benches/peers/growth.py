"""How `fit` grows with its input, and with a second core: `growth.py PROGRAMS DATA_FOLDER`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE

import numpy as np
import polars as pl

FEATURES, CLASSES = 16, 6
SIZES = [100_000, 1_000_000, 10_000_000]
SEQUENCE = 1000
REPEATS = 3


def write_machine(folder: Path, frames: int, sequence: int) -> None:
    """A cycle of phases that last 10 to 100 frames, with noisy readings."""
    rng = np.random.default_rng(0)
    lasts = np.linspace(10, 80, CLASSES).round().astype(int)
    phases = np.arange(frames // 10) % CLASSES
    runs = (lasts[phases] * rng.uniform(1, 1.25, len(phases))).astype(int)
    labels = np.repeat(phases.astype(np.uint8), runs)[:frames]
    levels = rng.standard_normal((CLASSES, FEATURES), dtype=np.float32)
    table = pl.DataFrame(levels[labels] + rng.standard_normal((frames, FEATURES), dtype=np.float32))
    table = table.with_columns(sequence=np.arange(frames) // sequence)
    table.write_csv(folder / "inputs.csv", float_precision=3)
    truth = pl.DataFrame({"sequence": 0, "label": labels[:20_000]})
    truth.write_csv(folder / "labels.csv")


def run(command: list[str | Path], cores: set[int]) -> tuple[float, float]:
    """The seconds by the clock, and the peak memory in MB."""
    # A process that Python starts itself would count Python's memory as its own.
    watch = ["time", "--format=%M", "taskset", "--cpu-list", ",".join(map(str, cores))]
    start = time.perf_counter()
    done = subprocess.run([*watch, *command], stdout=DEVNULL, stderr=PIPE, check=True, text=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def row(name: str, program: Path, folder: Path, scratch: Path, data: float | None = None) -> None:
    first, second = sorted(os.sched_getaffinity(0))[:2]
    inputs, models = folder / "inputs.csv", (scratch / "one.lfm", scratch / "two.lfm")
    fit: list[str | Path] = [program, "fit", inputs, "--labels", folder / "labels.csv", "--force"]
    one = min(run([*fit, "--out", models[0]], {first}) for _ in range(REPEATS))
    two = min(run([*fit, "--out", models[1]], {first, second}) for _ in range(REPEATS))
    streamed = run([program, "predict", models[0], inputs, "--decode", "filter"], {first, second})
    cells = [
        name,
        f"{one[0]:.2f} s",
        f"{two[0]:.2f} s",
        f"{one[0] / two[0]:.2f}×",
        "yes" if models[0].read_bytes() == models[1].read_bytes() else "**no**",
        f"{max(one[1], two[1]):.0f} MB",
        "" if data is None else f"{1.5 * data + 100:.0f} MB",
        f"{streamed[1]:.0f} MB",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main(programs: str, data: str) -> None:
    program = Path(programs) / "labelfree"
    print("| Input | One core | Two | Gain | Same model | Memory | Limit | The filter's |")
    print("|---|--:|--:|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        for inputs in sorted(Path(data).glob("*/inputs.csv")):
            row(inputs.parent.name, program, inputs.parent, scratch)
        for frames in SIZES:
            for sequence, cut in [(frames, "one sequence"), (SEQUENCE, f"{SEQUENCE:,} a sequence")]:
                write_machine(scratch, frames, sequence)
                name = f"{frames:,} frames, {cut}"
                row(name, program, scratch, scratch, 4 * frames * FEATURES / 1e6)


if __name__ == "__main__":
    main(*sys.argv[1:])
