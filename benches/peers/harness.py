"""What every comparison shares: the shapes, the clocks, and a row of the table."""

import resource
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

# These match benches/src/work and benches/src/bin/timed.rs.
FRAMES = 20_000
REPEATS = 3
PATIENCE = 0.5


class Shape(NamedTuple):
    features: int
    classes: int

    def __str__(self) -> str:
        return f"{self.features}→{self.classes}"


UNTUNED = [Shape(3, 2), Shape(7, 5), Shape(39, 12), Shape(300, 40)]


@dataclass(frozen=True)
class Row:
    """Both times are in seconds, for the whole job."""

    work: str
    peer: str
    theirs: float
    ours: float
    target: float = 1
    # What the times are divided by when they are shown; 1 shows them whole.
    frames: int = FRAMES
    # The multiply-adds that the job needs, if it is a kernel.
    multiply_adds: int = 0


@dataclass(frozen=True)
class Setup:
    programs: Path
    data: Path
    scratch: Path

    def timed(self, work: str, shape: Shape) -> float:
        """The time of one of the jobs in benches/src/work."""
        size = f"{shape.features}x{shape.classes}"
        return float(subprocess.check_output([str(self.programs / "timed"), work, size]))

    def labelfree(self, *arguments: str | Path) -> None:
        """Runs the command line, which may find a fit untrustworthy but must not fail."""
        with (self.scratch / "stdout").open("wb") as output:
            command = [self.programs / "labelfree", *arguments]
            done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False)
        if done.returncode not in (0, 3):
            raise RuntimeError(done.stderr.decode())


def processor_time() -> float:
    """Of this process, and of those that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def fastest(job: Callable[[], object], repeats: int = REPEATS) -> float:
    """The least processor time of a job."""
    times: list[float] = []
    while len(times) < repeats or sum(times) < PATIENCE:
        start = processor_time()
        job()
        times.append(processor_time() - start)
    return min(times)
