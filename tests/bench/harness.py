"""Times whole processes side by side. Each bench_*.py yields Rows from `rows(folder)`."""

import functools
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("REFCAST_BUILD", ROOT / "build"))
REFCAST = BUILD / "refcast"
# The folder that holds valley.json and its assets. Rows that need it are left out without it.
DATA = Path(os.environ["BENCH_DATA"]).resolve() if os.environ.get("BENCH_DATA") else None
RUNS = int(os.environ.get("BENCH_RUNS", "3"))


@dataclass
class Timing:
    seconds: float
    megabytes: float = 0.0


@dataclass
class Row:
    job: str
    ours: Timing
    peer: str = ""
    peer_seconds: Optional[float] = None
    target: Optional[float] = None  # the least that peer_seconds / seconds should be


def measure(command: Sequence[object], statuses: Sequence[int] = (0,), runs: int = RUNS) -> Timing:
    """The median wall time and the largest resident memory of a command."""
    seconds, megabytes = [], 0.0
    for _ in range(runs):
        # GNU time, since a child of this process would start with this process's memory.
        with tempfile.NamedTemporaryFile("r") as usage:
            start = time.perf_counter()
            result = subprocess.run(["time", "-qf", "%M", "-o", usage.name, *map(str, command)],
                                    capture_output=True, text=True)
            seconds.append(time.perf_counter() - start)
            if result.returncode not in statuses:
                raise RuntimeError(f"{command} gave {result.returncode}: {result.stderr}")
            megabytes = max(megabytes, int(usage.read()) * 1024 / 1e6)
    return Timing(statistics.median(seconds), megabytes)


def measure_inside(command: Sequence[object], runs: int = RUNS) -> Timing:
    """The median of the seconds that a command prints."""
    return Timing(statistics.median(float(subprocess.check_output([*map(str, command)])) for _ in range(runs)))


def measure_in_turn(commands: Sequence[Sequence[object]], runs: int) -> list[Timing]:
    """Alternates the commands, so that a machine's drift favours none."""
    rounds = [[measure(command, runs=1) for command in commands] for _ in range(runs)]
    return [Timing(statistics.median(t.seconds for t in timings), max(t.megabytes for t in timings))
            for timings in zip(*rounds)]


@functools.cache
def baseline_seconds() -> float:
    """One 1080p occlusion pass of march.c at 1024 steps, as it reports it; measured once a run."""
    return measure_inside([BUILD / "march", 1024]).seconds
