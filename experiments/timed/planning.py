"""The commands about money: budgets, pools and comparisons."""

import gzip
from functools import partial
from pathlib import Path

from timed.case import FRESH, Case, Trial
from timed.inputs import grid_rows, write_job, write_rows

PAGE = f"--output {FRESH}/page.html"


def budget(command: str, _data: Path, folder: Path, scale: int) -> Trial:
    write_job(folder, 16)
    head = "start = 2030-01-01\nyears = 3\nfunds = '500k'\noverhead = '55%'\nquota = 4000\n"
    campaigns = [
        f"[[campaign]]\nname = 'c{i}'\nruns = {100 + 10 * i}\njob = 'mpick.toml'\ntimings = 'runs.csv'\n"
        for i in range(4 * scale)
    ]
    (folder / "budget.toml").write_text(head + "".join(campaigns))
    return Trial(len(campaigns), [*command.split(), "budget.toml"])


def pool(command: str, name: str, data: Path, folder: Path, scale: int) -> Trial:
    """The trace follows itself so many times."""
    with gzip.open(next(data.glob(f"traces/*{name}*")), "rt", errors="replace") as file:
        lines = [line.split() for line in file if line.strip() and not line.lstrip().startswith(";")]
    jobs = [(int(fields[1]), " ".join(fields[2:])) for fields in lines]
    span = jobs[-1][0] - jobs[0][0]
    with (folder / "jobs.swf").open("w") as file:
        file.writelines(f"1 {submit + copy * span} {rest}\n" for copy in range(scale) for submit, rest in jobs)
    return Trial(len(jobs) * scale, [*command.split(), "jobs.swf"])


def compare(data: Path, folder: Path, scale: int) -> Trial:
    rows = grid_rows(data, scale)
    return Trial(len(rows), ["compare", "c2-*", "n1-*", "--runs", write_rows(folder / "runs.csv", rows)])


CASES = [
    Case("budget", "{} campaigns with timings", partial(budget, "budget")),
    Case("report budget", "The same {}", partial(budget, f"report budget {PAGE}")),
    Case("pool", "Curie's trace, {} jobs", partial(pool, "pool", "Curie")),
    Case("report pool", "Thunder's trace, {} jobs", partial(pool, f"report pool {PAGE}", "Thunder")),
    Case("compare", "{} runs", compare),
]
