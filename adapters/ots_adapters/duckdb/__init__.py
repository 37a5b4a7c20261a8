"""The adapter for embedded DuckDB."""

from ots_adapters.duckdb.adapter import DuckDB

__all__ = ["DuckDB"]
