#!/usr/bin/env python3
"""Search pb3opt with probes of 15 steps, and score the picks on the full runs' times.

A probe's estimate is its time to step 15, and the other steps at the rate of steps 6 to 15, which is
what `[steps]` with `probe = 15` and `warm_up = 5` gives. Each application is held out of its model.
"""

import math
import statistics
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from grids import COLUMNS, FEWEST_CONFIGURATIONS, PRICE_WEIGHTS, SEEDS, key, log_excess, train_without
from program import Row, ask, new_parser, print_table, read_csv, write_csv

PROBES, WARM_UP, PROBE_STEPS = 6, 5, 15


def short_probe(row: Row) -> tuple[float, float, float]:
    """Its own seconds, its estimate of a full run's, and its share of the steps."""
    steps = int(row["steps"])
    if steps <= PROBE_STEPS:
        return float(row["seconds"]), float(row["seconds"]), 1.0
    warm, whole = float(row["step5_seconds"]), float(row["step15_seconds"])
    return whole, whole + (steps - PROBE_STEPS) * (whole - warm) / (PROBE_STEPS - WARM_UP), PROBE_STEPS / steps


def search(rows: list[Row], objective: str, types: Path, flags: list[object]) -> tuple[float, float, float]:
    """The log of the pick's excess, the probes' seconds, and the same probes' seconds at full length."""
    cells = {key(row): row for row in rows}
    probed: list[Row] = []
    with tempfile.TemporaryDirectory() as name:
        scope = [
            "--among",
            write_csv(Path(name, "among.csv"), COLUMNS, cells),
            "--catalog",
            types,
            "--objective",
            objective,
            *flags,
        ]

        def runs() -> Path:
            timed = ([*key(row), *short_probe(row)[1:]] for row in probed)
            return write_csv(Path(name, "runs.csv"), [*COLUMNS, "seconds", "probe_share"], timed)

        while len(probed) < PROBES:
            probed += [cells[key(probe)] for probe in ask("plan", "--runs", runs(), *scope)["probes"]]
        pick = cells[key(ask("recommend", "--runs", runs(), *scope)["ranking"][0])]
    excess = log_excess(pick, [*cells.values()], objective, types)
    return excess, sum(short_probe(row)[0] for row in probed), sum(float(row["seconds"]) for row in probed)


def main() -> None:
    parser = new_parser(__doc__)
    grid = parser.parse_args().data / "grids/pb3opt"
    rows, types = read_csv(grid / "runs.csv"), grid / "types.csv"
    workloads: dict[str, list[Row]] = defaultdict(list)
    for row in (row for row in rows if row["status"] == "ok"):
        workloads[row["workload"]].append(row)

    def searches(app: str) -> list[tuple[str, float, float, float]]:
        with tempfile.TemporaryDirectory() as name:
            model = train_without(app, rows, Path(name), "--catalog", types)
            own = [name for name, cells in workloads.items() if cells[0]["app"] == app and len(cells) >= FEWEST_CONFIGURATIONS]
            cases = product(own, PRICE_WEIGHTS, range(SEEDS))
            return [(own, *search(workloads[own], goal, types, ["--model", model, "--seed", seed])) for own, goal, seed in cases]

    with ThreadPoolExecutor(2) as pool:
        results = [result for batch in pool.map(searches, sorted({row["app"] for row in rows})) for result in batch]

    def summary(label: str, without: str) -> list[str]:
        excess, short, full = zip(*(result[1:] for result in results if result[0] != without), strict=True)
        return [label, f"{100 * math.expm1(statistics.fmean(excess)):.1f}%", f"{sum(short) / sum(full):.1%}"]

    header = ["Workloads", f"Excess after {PROBES} short probes", "Their share of the full runs' time"]
    print_table(header, [summary("All", ""), summary("Without picsar-B", "picsar-B")])


if __name__ == "__main__":
    main()
