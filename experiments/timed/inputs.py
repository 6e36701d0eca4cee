"""Inputs that several commands read."""

import random
from pathlib import Path

from grids import COLUMNS
from program import Row, ask, read_csv, write_csv

GRID = "grids/pb3opt"


def grid_rows(data: Path, copies: int = 1) -> list[Row]:
    """Each copy has other names, and times within 5% of the recorded ones."""
    rows, noise = read_csv(data / GRID / "runs.csv"), random.Random(0)

    def copied(row: Row, copy: int) -> Row:
        seconds = row["seconds"] and str(float(row["seconds"]) * noise.uniform(0.95, 1.05))
        return row | {"app": f"{row['app']}{copy}", "workload": f"{row['workload']}{copy}", "seconds": seconds}

    return rows + [copied(row, copy) for copy in range(1, copies) for row in rows]


def write_rows(path: Path, rows: list[Row]) -> Path:
    return write_csv(path, rows[0], (row.values() for row in rows))


def write_job(folder: Path, most_nodes: int) -> list[Row]:
    """A job file for one AWS region, and `runs.csv` with the example's timings, which it returns."""
    (folder / "mpick.toml").write_text(f"name = 'cmaq'\ncommand = 'true'\nsearch.nodes = '1-{most_nodes}'\n")
    measured = [row for row in ask("recommend", "--example", "cmaq", "--all")["ranking"] if row["runs"]]
    rows = [{name: str(row[name]) for name in [*COLUMNS, "seconds"]} for row in measured]
    write_rows(folder / "runs.csv", rows)
    return rows
