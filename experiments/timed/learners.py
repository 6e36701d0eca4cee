"""What a user of Python would fit in place of mpick's model."""

from collections import Counter
from collections.abc import Callable

import lightgbm
import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from program import Row, ask

TRAITS = ["cores", "memory_gib", "clock_ghz", "network_gbps"]
GRADES = 30


def features(rows: list[Row]) -> np.ndarray:
    traits = {kind["instance_type"]: [kind[name] or 0 for name in TRAITS] for kind in ask("catalog")["types"]}
    return np.log1p([[float(row["nodes"]), float(row["ranks"]), *traits[row["instance_type"]]] for row in rows])


def log_times(rows: list[Row]) -> np.ndarray:
    return np.log([float(row["seconds"]) for row in rows])


def gaussian_process(runs: list[Row], candidates: list[Row]) -> Callable[[], object]:
    """One step of a Bayesian search: fit, predict, and rank by a confidence bound."""
    known, times, unknown = features(runs), log_times(runs), features(candidates)

    def search() -> object:
        model = GaussianProcessRegressor(Matern(nu=2.5), alpha=0.01, normalize_y=True).fit(known, times)
        mean, spread = model.predict(unknown, return_std=True)
        return np.argsort(mean - spread)

    return search


def lambdarank(rows: list[Row]) -> Callable[[], object]:
    """With each workload as one query, and LightGBM's default settings."""
    finished = sorted((row for row in rows if row["status"] == "ok"), key=lambda row: row["workload"])
    sizes, inputs = [*Counter(row["workload"] for row in finished).values()], features(finished)
    queries = np.split(log_times(finished), np.cumsum(sizes)[:-1])
    grades = np.concatenate([np.round(GRADES * np.exp(times.min() - times)) for times in queries])
    settings = {"objective": "lambdarank", "label_gain": list(range(GRADES + 1)), "verbose": -1}
    return lambda: lightgbm.train(settings, lightgbm.Dataset(inputs, grades, group=sizes))
