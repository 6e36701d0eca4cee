#!/usr/bin/env python3
"""Count the configurations of pb3opt that the measured memory floor excludes, rightly and wrongly.

The probes are drawn at random from the runs that finished. pb3opt has one rank's peak over the first
five steps, which is taken to be every rank's.
"""

import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from grids import COLUMNS, FEWEST_CONFIGURATIONS, SEEDS, key
from program import Row, ask, new_parser, print_table, read_csv, write_csv

PROBES = (1, 2, 4)
KIB_PER_GIB = 2**20


def excluded(rows: list[Row], probed: list[Row], types: Path) -> list[Row]:
    def record(row: Row) -> list[object]:
        peak = float(row["early_maxrss_kb"]) / KIB_PER_GIB
        return [*key(row), row["seconds"], peak, peak * int(row["ranks"])]

    with tempfile.TemporaryDirectory() as name:
        among = write_csv(Path(name, "among.csv"), COLUMNS, map(key, rows))
        runs = write_csv(
            Path(name, "runs.csv"), [*COLUMNS, "seconds", "rank_memory_gib", "total_memory_gib"], map(record, probed)
        )
        offered = {key(row) for row in ask("recommend", "--all", "--runs", runs, "--among", among, "--catalog", types)["ranking"]}
    return [row for row in rows if key(row) not in offered]


def summary(workloads: list[list[Row]], probes: int, types: Path) -> list[str]:
    chance, every, left_out = random.Random(0), Counter[str](), Counter[str]()
    for rows in workloads * SEEDS:
        measured = [row for row in rows if row["status"] == "ok" and float(row["early_maxrss_kb"] or 0) > 0]
        if len(measured) >= FEWEST_CONFIGURATIONS:
            every.update(row["status"] for row in rows)
            left_out.update(row["status"] for row in excluded(rows, chance.sample(measured, probes), types))
    failed, finished = (f"{left_out[status]:,} of {every[status]:,}" for status in ("failed", "ok"))
    return [str(probes), f"{failed} ({left_out['failed'] / every['failed']:.1%})", finished]


def main() -> None:
    parser = new_parser(__doc__)
    grid = parser.parse_args().data / "grids/pb3opt"
    workloads: dict[str, list[Row]] = defaultdict(list)
    for row in read_csv(grid / "runs.csv"):
        workloads[row["workload"]].append(row)
    header = ["Probes", "Failed configurations excluded", "Finished ones excluded"]
    print_table(header, (summary([*workloads.values()], probes, grid / "types.csv") for probes in PROBES))


if __name__ == "__main__":
    main()
