"""Speed figures, each beside its baseline."""

from derain_benchmarks.schema import Record


class Timing(Record):
    seconds: float  # the median
    fastest: float
    slowest: float
    peak_gb: float | None = None
