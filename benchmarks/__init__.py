"""Times ots-engine against its peers. Run `python -m benchmarks` from the repository's root."""


class BenchmarkError(Exception):
    """No figure can be trusted, so the benchmark ends."""
