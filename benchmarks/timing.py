"""What the benchmarks share: a row of the table, and a way to time."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """A measurement beside its target. The table shows their ratio."""

    work: str
    value: float
    unit: str
    target: float | None = None
    higher_is_better: bool = False


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
