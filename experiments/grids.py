"""Searches that are replayed on recorded runs."""

import math
from pathlib import Path

from program import Row, ask, read_csv, write_csv

COLUMNS = ["instance_type", "nodes", "ranks"]
PRICE_WEIGHTS = {"time": 0.0, "balance": 0.5, "cost": 1.0}
SEEDS, FEWEST_CONFIGURATIONS = 3, 20


def key(row: Row) -> tuple[str, ...]:
    return tuple(str(row[name]) for name in COLUMNS)


def log_excess(pick: Row, rows: list[Row], objective: str, types: Path) -> float:
    """Of the pick over the best of the rows."""
    prices = {row["instance_type"]: float(row["price_per_hour"]) for row in read_csv(types)}

    def score(row: Row) -> float:
        hourly = prices[row["instance_type"]] * int(row["nodes"])
        return math.log(float(row["seconds"])) + PRICE_WEIGHTS[objective] * math.log(hourly)

    return score(pick) - min(map(score, rows))


def train_without(app: str, rows: list[Row], folder: Path, *flags: object) -> Path:
    """The model is left in the folder."""
    others = write_csv(folder / "past.csv", rows[0], (row.values() for row in rows if row["app"] != app))
    ask("train", others, *flags, "--output", folder / f"{app}.model")
    return folder / f"{app}.model"
