"""Sends the driver's statements on one connection. It is timed, so it imports only what it needs."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text())
    if job["type"] == "duckdb":
        import duckdb

        connection = duckdb.connect(job["address"])
    else:
        import psycopg

        connection = psycopg.connect(job["address"], autocommit=True)
    with connection:
        connection.execute(f"create schema if not exists {job['schema']}")
        for writes, test in job["steps"]:
            connection.execute(writes)
            if any(connection.execute(test).fetchone()):
                sys.exit(f"a test failed: {test}")
