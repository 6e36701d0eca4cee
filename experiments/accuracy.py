#!/usr/bin/env python3
"""Measure how good the picks are, on held-out applications and on harder splits.

With --check, only make sure that accuracy on pb3opt has not fallen.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from program import ask, new_parser, print_table, read_csv, write_csv

PROBES = (4, 6, 8)
# Above what is measured by about as much as the figures move with the seed.
MOST_EXCESS = (10.5, 5.5, 3.0)
COVERAGE = (72, 88)


def evaluate(data: Path, grid: str, *flags: object) -> Any:
    folder = data / "grids" / grid
    return ask("evaluate", folder / "runs.csv", "--catalog", folder / "types.csv", "--seeds", 3, *flags)


def figures(report: Any, method: str, field: str = "excess_percent") -> list[float]:
    return [score[field] for score in report["scores"] if score["method"] == method]


def cell(report: Any, method: str, field: str = "excess_percent") -> str:
    digits = 2 if field == "probe_dollars" else 1
    return " / ".join(f"{figure:.{digits}f}" for figure in figures(report, method, field))


def split_row(tested_on: str, trained_on: str, report: Any) -> list[str]:
    ranges = [f"{report['coverage_percent']:.0f}%", f"{report['median_time_error_percent']:.0f}%"]
    return [tested_on, trained_on, cell(report, "mpick"), cell(report, "time model alone"), *ranges]


def splits(data: Path) -> Iterator[list[str]]:
    def train_on(grid: str) -> list[object]:
        return ["--train", data / "grids" / grid / "runs.csv"]

    more_runs = [word for path in sorted((data / "more-runs").glob("*.csv")) for word in ("--train", path)]
    cases: list[tuple[str, str, list[object]]] = [
        ("pb3opt", "its other applications", []),
        ("pb3opt", "the same, all NPB kernels held out together", ["--together", "npb-*"]),
        ("pb3opt", "the same, without the c2 family", ["--hide-family", "c2"]),
        ("pb3opt", "scout", train_on("scout")),
        ("pb3opt", "every set, less the application", [*train_on("pb3opt"), *train_on("scout"), *more_runs]),
        ("scout", "its other applications", []),
        ("scout", "the same, without the r4 family", ["--hide-family", "r4"]),
        ("scout", "pb3opt", train_on("pb3opt")),
        ("scout", "every set, less the application", [*train_on("pb3opt"), *train_on("scout"), *more_runs]),
    ]
    for grid, trained_on, flags in cases:
        yield split_row(grid, trained_on, evaluate(data, grid, "--finished-only", *flags))
    yield from without_suspect(data)


def without_suspect(data: Path) -> Iterator[list[str]]:
    """picsar-B is recorded as taking about 1.3 s on every n1-highcpu cluster, whatever its size."""
    rows = read_csv(data / "grids/pb3opt/runs.csv")
    with tempfile.TemporaryDirectory() as folder:
        runs = write_csv(Path(folder, "runs.csv"), rows[0], (row.values() for row in rows if row["workload"] != "picsar-B"))
        report = ask("evaluate", runs, "--catalog", data / "grids/pb3opt/types.csv", "--seeds", 3, "--finished-only")
    yield split_row("pb3opt without picsar-B", "its other applications", report)


def with_failures(data: Path) -> Iterator[list[str]]:
    for grid in ("pb3opt", "scout"):
        report = evaluate(data, grid)
        for method in dict.fromkeys(score["method"] for score in report["scores"]):
            fields = ("excess_percent", "probe_dollars", "failed_picks_percent")
            yield [grid, method, *(cell(report, method, field) for field in fields)]


def check(data: Path) -> None:
    report = evaluate(data, "pb3opt", "--finished-only")
    print(f"pb3opt: {cell(report, 'mpick')}% above the optimum; ranges hold {report['coverage_percent']:.0f}%")
    for probes, excess, most in zip(PROBES, figures(report, "mpick"), MOST_EXCESS, strict=True):
        if excess > most:
            raise SystemExit(f"the excess after {probes} probes is over {most}%")
    if not COVERAGE[0] <= report["coverage_percent"] <= COVERAGE[1]:
        raise SystemExit(f"the 80% ranges must hold {COVERAGE[0]} to {COVERAGE[1]}%")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--check", action="store_true")
    args = parser.parse_args()
    if args.check:
        check(args.data)
        return
    print_table(["Tested on", "Trained on", "mpick", "Without the ranker", "Ranges hold", "Time error"], splits(args.data))
    print_table(["Grid", "Method", "Excess, %", "Probes, $", "Failed picks, %"], with_failures(args.data))


if __name__ == "__main__":
    main()
