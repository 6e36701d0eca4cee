#!/usr/bin/env python3
"""Set the ranker beside LightGBM's lambdarank, on the same queries, folds, settings and threads."""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np

from program import ROOT, print_table

TOP_GAIN = 30


def stacked(queries: list[Any], field: str) -> np.ndarray:
    return np.concatenate([query[field] for query in queries]).astype(np.float32)


def ndcg(scores: np.ndarray, gains: np.ndarray, top: int) -> float:
    discounts = 1 / np.log2(np.arange(min(top, len(gains))) + 2)
    ranked = gains[np.argsort(-scores, kind="stable")][:top]
    return float(ranked @ discounts / (np.sort(gains)[::-1][:top] @ discounts))


def lambdarank(folds: list[list[Any]], boosting: dict[str, Any], is_matched: bool) -> tuple[float, float]:
    """Mean NDCG on the held-out folds, and the seconds that fitting took."""
    seconds = 0.0
    scores: list[float] = []
    for i, held_out in enumerate(folds):
        others = [query for fold in folds[:i] + folds[i + 1 :] for query in fold]
        features, gains, starts = (stacked(others, field) for field in ("features", "gains", "starts"))
        settings = {"objective": "lambdarank", "label_gain": list(range(TOP_GAIN + 1)), "verbose": -1}
        settings |= {"num_threads": os.cpu_count()}
        if is_matched:
            settings |= {
                "lambdarank_truncation_level": boosting["top"],
                "lambdarank_norm": False,
                "learning_rate": boosting["learning_rate"],
                "max_depth": boosting["depth"],
                "num_leaves": 2 ** boosting["depth"],
                "lambda_l2": boosting["shrinkage"] * len(others),
                "min_data_in_leaf": int(boosting["least_leaf"] * len(gains)),
                "max_bin": 32,
            }
        data = lightgbm.Dataset(features, gains, group=[len(query["gains"]) for query in others], init_score=starts)
        start = time.perf_counter()
        model = lightgbm.train(settings, data, boosting["trees"])
        seconds += time.perf_counter() - start
        for query in held_out:
            ranked = np.array(query["starts"]) + np.asarray(model.predict(np.array(query["features"])))
            scores.append(ndcg(ranked, np.array(query["gains"]), boosting["top"]))
    return float(np.mean(scores)), seconds


def comparisons(data: Path) -> Iterator[list[str]]:
    for grid in ("pb3opt", "scout"):
        command = [
            "cargo",
            "run",
            "--release",
            "--quiet",
            "--features",
            "experiments",
            "--example",
            "ranker",
            "--",
            f"{data}/grids/{grid}/runs.csv",
        ]
        ours = json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)
        peers = [lambdarank(ours["folds"], ours["boosting"], is_matched) for is_matched in (True, False)]
        yield [grid, *(f"{score:.4f}, {1000 * seconds:.0f} ms" for score, seconds in [(ours["ndcg"], ours["seconds"]), *peers])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    header = ["Grid", "mpick", "LightGBM, same settings", "LightGBM, its defaults"]
    print_table(header, comparisons(parser.parse_args().data.resolve()))


if __name__ == "__main__":
    main()
