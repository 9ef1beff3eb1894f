"""Prints the table of docs/speed.md: `table.py PROGRAMS DATA_FOLDER [TOPIC…]`. See ./run."""

import importlib
import sys
import tempfile
from pathlib import Path

from harness import FRAMES, Row, Setup, Shape

# Each is a module here with a function `rows(setup)`.
TOPICS = ["objective", "decoders", "codebook", "networks", "fit", "predict"]


def shown(seconds: float, frames: int) -> str:
    return f"{seconds:.2f} s" if frames == 1 else f"{1e9 * seconds / frames:,.1f} ns"


def line(row: Row, peak: float) -> str:
    ratio = row.theirs / row.ours
    cells = [
        row.work,
        row.peer,
        shown(row.theirs, row.frames),
        shown(row.ours, row.frames),
        f"{ratio:.1f}×" if ratio >= row.target else f"**{ratio:.2f}×, missed**",
        f"{row.target:g}×",
        f"{row.multiply_adds / row.ours / peak:.0%}" if row.multiply_adds else "",
    ]
    return f"| {' | '.join(cells)} |"


def main(programs: str, data: str, *topics: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(Path(programs), Path(data), Path(scratch))
        peak = FRAMES * 100 * 100 / setup.timed("peak", Shape(100, 100))
        print(f"Peak: {peak / 1e9:.0f} billion multiply-adds a second\n")
        print("| Work | Peer | Its time | Ours | Ratio | Target | Of peak |")
        print("|---|---|--:|--:|--:|--:|--:|")
        for topic in topics or TOPICS:
            for row in importlib.import_module(topic).rows(setup):
                print(line(row, peak), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
