"""The commands that rank configurations, and those that make and score the model."""

from functools import partial
from pathlib import Path

from grids import COLUMNS
from program import ask, write_csv
from timed.case import FRESH, Case, Trial
from timed.inputs import GRID, grid_rows, write_job, write_rows
from timed.learners import gaussian_process, lambdarank

REGION = "{} configurations"
PROCESS = "scikit-learn's Gaussian process, with Python and its data already loaded; no prior model, prices or risk"
FEW_APPS = 3


def init(_data: Path, folder: Path, _scale: int) -> Trial:
    return Trial(1, ["init", "--", "lmp", "-in", "in.melt"], before=lambda: (folder / "mpick.toml").unlink(missing_ok=True))


def search(command: str, _data: Path, folder: Path, scale: int, has_peer: bool = True) -> Trial:
    runs = write_job(folder, 16 * scale)
    candidates = ask("recommend", "--all", "--runs", "runs.csv", folder=folder)["ranking"]
    peer = gaussian_process(runs, candidates) if has_peer else None
    return Trial(len(candidates), [*command.split(), "--runs", "runs.csv"], peer)


def first_round(data: Path, folder: Path, scale: int) -> Trial:
    trial = search("plan", data, folder, scale, has_peer=False)
    write_csv(folder / "runs.csv", [*COLUMNS, "seconds"], [])
    return trial


def beside_other_jobs(data: Path, folder: Path, scale: int) -> Trial:
    rows = grid_rows(data, scale)
    ask("import", write_rows(folder / "runs.csv", rows), "--store", "store", folder=folder)
    return Trial(len(rows), ["recommend", "--workload", "lammps-B", "--nodes", "1-16", "--store", "store"])


def train(data: Path, folder: Path, scale: int) -> Trial:
    rows = grid_rows(data, scale)
    files = [write_rows(folder / "runs.csv", rows), "--catalog", data / GRID / "types.csv"]
    return Trial(len(rows), ["train", *files, "--output", f"{FRESH}/model"], lambdarank(rows))


def evaluate(data: Path, folder: Path, scale: int) -> Trial:
    """The copies are more workloads of the same applications, each of which is held out in turn."""
    apps = sorted({row["app"] for row in grid_rows(data)})[:FEW_APPS]
    rows = [row | {"app": app} for row in grid_rows(data, scale) for app in apps if row["app"].startswith(app)]
    return Trial(len(rows), ["evaluate", write_rows(folder / "runs.csv", rows), "--catalog", data / GRID / "types.csv"])


CASES = [
    Case("init", "One command; it has no size", init, has_size=False),
    Case("plan", f"No runs, {REGION}", first_round),
    Case("plan", f"CMAQ's runs, {REGION}", partial(search, "plan"), PROCESS),
    Case("recommend", f"CMAQ's runs, {REGION}", partial(search, "recommend"), "The same"),
    Case("recommend", "120 runs of the job, in a store of {}", beside_other_jobs),
    Case("export sbatch", REGION, partial(search, "export sbatch", has_peer=False)),
    Case("report", REGION, partial(search, f"report --output {FRESH}/page.html", has_peer=False)),
    Case("train", "{} runs", train, "LightGBM's lambdarank, already loaded; it fits no time model and replays no search"),
    Case("evaluate", f"{{}} runs of {FEW_APPS} applications", evaluate),
]
