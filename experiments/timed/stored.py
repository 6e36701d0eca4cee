"""The commands that fill and list the store and the catalog."""

import csv
from pathlib import Path

from program import ask, write_csv
from timed.case import FRESH, Case, Trial
from timed.inputs import grid_rows, write_rows

PLAIN_PRICE = {
    "TermType": "OnDemand",
    "Unit": "Hrs",
    "Currency": "USD",
    "Location Type": "AWS Region",
    "Tenancy": "Shared",
    "Operating System": "Linux",
    "License Model": "No License required",
    "CapacityStatus": "Used",
    "MarketOption": "OnDemand",
    "Pre Installed S/W": "NA",
    "Region Code": "us-east-2",
}
# A real price list has about this many columns that mpick does not read.
OTHER_COLUMNS = 75


def import_csv(data: Path, folder: Path, scale: int) -> Trial:
    runs = write_rows(folder / "runs.csv", rows := grid_rows(data, scale))
    return Trial(len(rows), ["import", runs], ["sqlite3", f"{FRESH}/peer", ".import --csv runs.csv runs"])


def import_sacct(_data: Path, folder: Path, scale: int) -> Trial:
    jobs = 50_000 * scale
    lines = (f"{i}|COMPLETED|0:0|01:{i % 60:02}:03|4|288|144|9120K|job{i % 50}\n" for i in range(jobs))
    (folder / "jobs.sacct").write_text("".join(lines))
    peer = ["sqlite3", f"{FRESH}/peer", "CREATE TABLE runs (a, b, c, d, e, f, g, h, i)", ".import jobs.sacct runs"]
    return Trial(jobs, ["import", "jobs.sacct", "--type", "c5n.18xlarge"], peer)


def list_runs(data: Path, folder: Path, scale: int) -> Trial:
    ask("import", write_rows(folder / "runs.csv", rows := grid_rows(data, scale)), "--store", "store", folder=folder)
    peer = ["sqlite3", "-csv", "store", "SELECT * FROM runs"]
    return Trial(len(rows), ["runs", "--all", "--format", "csv", "--store", "store"], peer)


def catalog(_data: Path, folder: Path, scale: int) -> Trial:
    kinds, figures = ask("catalog")["types"], ["cores", "memory_gib", "clock_ghz", "price_per_hour"]
    copies = (
        [f"lab{copy}", f"lab{copy}-{kind['instance_type']}", *(kind[name] for name in figures)]
        for copy in range(1, scale)
        for kind in kinds
    )
    own = write_csv(folder / "types.csv", ["provider", "instance_type", *figures], copies)
    return Trial(len(kinds) * scale, ["catalog", *(["--catalog", own] if scale > 1 else [])])


def catalog_update(_data: Path, folder: Path, scale: int) -> Trial:
    """An invented feed in AWS's layout. As in a real one, most rows are reservations."""
    kinds, rows = [kind for kind in ask("catalog")["types"] if kind["provider"] == "aws"], 30_000 * scale
    with (folder / "index.csv").open("w", newline="") as file:
        feed = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        feed.writerows([["FormatVersion", "v1.0"], ["Publication Date", "2026-12-01T00:00:00Z"], ["OfferCode", "AmazonEC2"]])
        feed.writerow([*PLAIN_PRICE, "Instance Type", "vCPU", "Memory", "PricePerUnit", *map(str, range(OTHER_COLUMNS))])
        for i in range(rows):
            kind, terms = kinds[i % len(kinds)], PLAIN_PRICE | ({"TermType": "Reserved"} if i >= len(kinds) else {})
            own = [kind["instance_type"], kind["vcpus"], f"{kind['memory_gib']} GiB", 0.05 * kind["vcpus"]]
            feed.writerow([*terms.values(), *own, *["other"] * OTHER_COLUMNS])
    return Trial(rows, ["catalog", "update", "index.csv"], ["wc", "-l", "index.csv"])


CASES = [
    Case("import", "A CSV of {} runs", import_csv, "sqlite3's `.import`, which checks nothing and looks for no repeats"),
    Case("import", "{} lines of `sacct`", import_sacct, "The same"),
    Case("runs", "{} runs, as CSV", list_runs, "sqlite3's `SELECT *` on the same store"),
    Case("catalog", "{} types", catalog),
    Case("catalog update", "An invented AWS feed of {} rows", catalog_update, "None; as a floor, `wc -l`"),
]
