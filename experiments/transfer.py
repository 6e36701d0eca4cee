#!/usr/bin/env python3
"""Predict a job on current hardware from few runs, with a model that has not seen its application.

Each configuration of each set in DATA/more-runs is in turn the only run. The forecasts for the
other configurations are set beside scaling that run by cores x clock.
"""

import math
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from grids import COLUMNS, train_without
from program import ask, new_parser, print_table, read_csv, write_csv

Configuration = tuple[str, int, int]
TRAINING_COLUMNS = ["app", "workload", *COLUMNS, "seconds", "status"]


def workloads(path: Path) -> dict[tuple[str, str], dict[Configuration, float]]:
    timings: dict[tuple[str, str], dict[Configuration, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in ask("import", path, "--dry-run")["runs"]:
        if run["status"] == "ok":
            timings[run["app"], run["workload"]][run["instance_type"], run["nodes"], run["ranks"]].append(run["seconds"])
    return {key: {own: statistics.median(times) for own, times in cells.items()} for key, cells in timings.items()}


@cache
def model_without(app: str, data: Path, folder: Path) -> Path:
    files = [*sorted(data.glob("grids/*/runs.csv")), *sorted(data.glob("more-runs/*.csv"))]
    rows = [{name: row[name] for name in TRAINING_COLUMNS} for path in files for row in read_csv(path)]
    return train_without(app, rows, folder)


def errors(data: Path, folder: Path) -> Iterator[list[str]]:
    types = {kind["instance_type"]: kind for kind in ask("catalog")["types"]}

    def power(own: Configuration, other: Configuration) -> float:
        """Busy cores times clock, or cores alone where either type's clock is unknown."""
        kind = types[own[0]]
        clock = kind["clock_ghz"] if kind["clock_ghz"] and types[other[0]]["clock_ghz"] else 1
        return float(min(own[2], own[1] * kind["cores"]) * clock)

    for path in sorted(data.glob("more-runs/*.csv")):
        misses: list[tuple[float, float, bool]] = []
        for (app, _), cells in workloads(path).items():
            flags = ["--among", write_csv(folder / "among.csv", COLUMNS, cells), "--model", model_without(app, data, folder)]
            for known, seconds in cells.items():
                runs = write_csv(folder / "runs.csv", [*COLUMNS, "seconds"], [[*known, seconds]])
                for row in ask("recommend", "--all", "--runs", runs, *flags)["ranking"]:
                    if (own := (row["instance_type"], row["nodes"], row["ranks"])) != known:
                        scaled = seconds * power(known, own) / power(own, known)
                        held = row["seconds_low"] <= cells[own] <= row["seconds_high"]
                        misses.append((math.log(row["seconds"] / cells[own]), math.log(scaled / cells[own]), held))
        ours, scaling, coverage = (statistics.fmean(map(abs, column)) for column in zip(*misses, strict=True))
        yield [path.stem, str(len(misses)), f"{ours:.2f}", f"{scaling:.2f}", f"{coverage:.0%}"]


def main() -> None:
    parser = new_parser(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        rows = errors(parser.parse_args().data, Path(folder))
        print_table(["Set", "Forecasts", "mpick", "Cores x clock", "Ranges hold"], rows)


if __name__ == "__main__":
    main()
