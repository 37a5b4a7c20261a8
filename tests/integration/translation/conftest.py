import uuid
from contextlib import closing
from pathlib import Path

import duckdb
import psycopg
import pytest

from tests.integration.translation.warehouses import DuckDB, Postgres

TABLES = (Path(__file__).parent / "corpus" / "tables.sql").read_text(encoding="utf-8")


@pytest.fixture(scope="package")
def warehouses(postgres_url):
    """Both warehouses by dialect, holding the same tables. Collation is not translated, so both use C."""
    name = f"ots_test_{uuid.uuid4().hex[:12]}"
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute(f"create database {name} template template0 encoding 'UTF8' locale 'C'")
        with (
            psycopg.connect(postgres_url, dbname=name, autocommit=True) as postgres,
            closing(duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})) as duck,
        ):
            for connection in (postgres, duck):
                connection.execute("set timezone = 'UTC'")
                connection.execute(TABLES)
            yield {"postgres": Postgres(postgres), "duckdb": DuckDB(duck)}
        admin.execute(f"drop database {name} with (force)")
