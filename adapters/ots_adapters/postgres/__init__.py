"""The adapter for PostgreSQL, through psycopg."""

from ots_adapters.postgres.adapter import Postgres

__all__ = ["Postgres"]
