#!/usr/bin/env python3
"""Measure what profiles add after 2 and 4 probes, on pb3opt's counters or on simulated runs.

The probes are the first round's, so they are the same with profiles and without. Each of pb3opt's
applications is held out of its model. Simulated runs use the built-in one.
"""

import math
import random
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from grids import COLUMNS, FEWEST_CONFIGURATIONS, PRICE_WEIGHTS, SEEDS, key, log_excess, train_without
from program import Row, ask, new_parser, print_table, read_csv, write_csv
from simulate import FIGURES

Profile = Callable[[Row], dict[str, object]]
PROBES, RESAMPLES = (2, 4), 2000
BASELINE = "none"


def traffic(row: Row) -> dict[str, object]:
    """The counters cover the first five steps on one node. A packet stands for a message."""
    seconds, packets, sent = (float(row[name] or 0) for name in ("step5_seconds", "early_tx_packets", "early_tx_bytes"))
    if seconds <= 0 or packets <= 0:
        return {}
    ranks_per_node = int(row["ranks"]) / int(row["nodes"])
    return {"messages_per_second": packets / ranks_per_node / seconds, "network_bytes_per_second": sent / seconds}


def system_time(row: Row) -> dict[str, object]:
    """Over TCP a rank waits by polling the kernel, so its system time is a rough stand-in for time in MPI."""
    user, system = (float(row[name] or 0) for name in ("early_user_seconds", "early_sys_seconds"))
    return {"mpi_fraction": system / (user + system)} if user > 0 and int(row["nodes"]) > 1 else {}


def only(*names: str) -> Profile:
    return lambda row: {name: row[name] for name in names}


COUNTERS: dict[str, Profile] = {
    BASELINE: only(),
    "traffic": traffic,
    "traffic and system time": lambda row: traffic(row) | system_time(row),
}
SIMULATED: dict[str, Profile] = {
    BASELINE: only(),
    "shares of time": only("mpi_fraction", "wait_fraction"),
    "messages": only(*FIGURES[3:]),
    "shares and messages": only(*FIGURES[1:]),
}


@dataclass
class Result:
    app: str
    workload: str
    profile: str
    probes: int
    # The excess and the error are in log units.
    excess: float
    error: float
    held: float


def search(rows: list[Row], objective: str, types: Path, profiles: dict[str, Profile], flags: list[object]) -> Iterator[Result]:
    cells = {key(row): row for row in rows}
    with tempfile.TemporaryDirectory() as name:
        among, runs = write_csv(Path(name, "among.csv"), COLUMNS, cells), Path(name, "runs.csv")
        scope = ["--runs", runs, "--among", among, "--catalog", types, "--objective", objective, *flags]
        write_csv(runs, [*COLUMNS, "seconds"], [])
        first_round = [cells[key(probe)] for probe in ask("plan", *scope)["probes"]]
        for (label, profile), probes in product(profiles.items(), PROBES):
            timed = (
                [*key(row), row["seconds"], *(profile(row).get(own, "") for own in FIGURES[1:])] for row in first_round[:probes]
            )
            write_csv(runs, [*COLUMNS, *FIGURES], timed)
            ranking = ask("recommend", "--all", *scope)["ranking"]
            excess = log_excess(cells[key(ranking[0])], rows, objective, types)
            unprobed = [(row, float(cells[key(row)]["seconds"])) for row in ranking if not row["runs"]]
            error = statistics.median(abs(math.log(row["seconds"] / truth)) for row, truth in unprobed)
            held = statistics.fmean(row["seconds_low"] <= truth <= row["seconds_high"] for row, truth in unprobed)
            yield Result(rows[0]["app"], rows[0]["workload"], label, probes, excess, error, held)


def searches(grid: Path, profiles: dict[str, Profile], holds_out: bool) -> Iterator[Result]:
    rows, types = read_csv(grid / "runs.csv"), grid / "types.csv"
    apps: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in (row for row in rows if row["status"] == "ok"):
        apps[row["app"]][row["workload"]].append(row)
    for app, workloads in apps.items():
        with tempfile.TemporaryDirectory() as name:
            flags = ["--model", train_without(app, rows, Path(name), "--catalog", types)] if holds_out else []
            scored = [cells for cells in workloads.values() if len(cells) >= FEWEST_CONFIGURATIONS]
            for cells, objective, seed in product(scored, PRICE_WEIGHTS, range(SEEDS)):
                yield from search(cells, objective, types, profiles, [*flags, "--seed", seed])


def percent(logs: list[float]) -> float:
    return 100 * math.expm1(statistics.fmean(logs))


def change(own: list[Result], baseline: list[Result]) -> str:
    """In points of excess, with the range that holds 90% of resamples of the applications."""
    apps: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for after, before in zip(own, baseline, strict=True):
        apps[after.app].append((after.excess, before.excess))

    def of(groups: list[list[tuple[float, float]]]) -> float:
        after, before = zip(*(pair for group in groups for pair in group), strict=True)
        return percent([*after]) - percent([*before])

    groups, chance = [*apps.values()], random.Random(0)
    low, *_, high = statistics.quantiles((of(chance.choices(groups, k=len(groups))) for _ in range(RESAMPLES)), n=20)
    return f"{of(groups):+.1f} ({low:+.1f} to {high:+.1f})"


def summary(name: str, results: list[Result]) -> Iterator[list[str]]:
    groups: dict[str, list[list[Result]]] = {
        label: [[own for own in results if (own.profile, own.probes) == (label, probes)] for probes in PROBES]
        for label in dict.fromkeys(own.profile for own in results)
    }
    for label, checkpoints in groups.items():
        pairs = zip(checkpoints, groups[BASELINE], strict=True)
        yield [
            name,
            label,
            " / ".join(f"{percent([own.excess for own in group]):.1f}" for group in checkpoints),
            "" if label == BASELINE else " / ".join(change(*pair) for pair in pairs),
            " / ".join(f"{percent([own.error for own in group]):.0f}" for group in checkpoints),
            " / ".join(f"{100 * statistics.fmean(own.held for own in group):.0f}" for group in checkpoints),
        ]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--simulated", action="store_true", help="the folder is one that simulate.py wrote")
    args = parser.parse_args()
    if args.simulated:
        results = [*searches(args.data, SIMULATED, holds_out=False)]
        part = "Simulated, third-party only", [own for own in results if not own.app.startswith("own-")]
    else:
        results = [*searches(args.data / "grids/pb3opt", COUNTERS, holds_out=True)]
        part = "pb3opt without picsar-B", [own for own in results if own.workload != "picsar-B"]
    header = ["Runs", "Profile", "Excess, %", "Change, points", "Time error, %", "Ranges hold, %"]
    print_table(header, [*summary("Simulated" if args.simulated else "pb3opt", results), *summary(*part)])


if __name__ == "__main__":
    main()
