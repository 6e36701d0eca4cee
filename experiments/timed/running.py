"""The commands that start programs. All of them run on this machine."""

import json
from functools import partial
from pathlib import Path

from hosts import CROWDED_LAUNCHER
from profiler import generate
from program import ROOT, ask, binary, run
from timed.case import FRESH, TOOLS, Case, Trial
from timed.measure import perform

# They leave only mpick's own time. Slurm's keeps each job queued until it is cancelled.
STAND_INS = {
    "mpirun": 'while [ "$1" != sh ]; do shift; done; exec "$@"',
    "sbatch": "true",
    "squeue": 'for name; do :; done; [ -e "$XDG_DATA_HOME/$name" ] || echo PENDING',
    "scancel": 'touch "$XDG_DATA_HOME/$2"',
}
STORE = ["--store", f"{FRESH}/store"]
BARE = "A bare `mpirun` of the same program"


def write_job(folder: Path, name: str, command: str, ranks: str, mpi: str, rest: str = "") -> Path:
    """With a timing in `runs.csv`, from which `submit` can pick."""
    (folder / "types.csv").write_text("provider,instance_type,cores,memory_gib,max_nodes,price\nlocal,local,64,64,1,0\n")
    (folder / "runs.csv").write_text("instance_type,nodes,ranks,seconds\nlocal,1,2,60\n")
    path = folder / name / "mpick.toml"
    path.parent.mkdir()
    settings = f"name = '{name}'\ncommand = '{command}'\nranks.list = '{ranks}'\nplanned_runs = 1000000\n"
    path.write_text(f"{settings}search.catalog = '../types.csv'\nmpi = {{ {mpi} }}\n{rest}")
    return path


def stand_in(folder: Path) -> str:
    (folder / TOOLS).mkdir(exist_ok=True)
    for name, script in STAND_INS.items():
        (folder / TOOLS / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / TOOLS / name).chmod(0o755)
    return f"launcher = '{folder / TOOLS}/mpirun', flavour = 'openmpi'"


def solver(folder: Path, steps: int) -> list[str]:
    run("mpicc.openmpi", "-O2", ROOT / "tests/system/programs/steps.c", "-o", folder / "steps")
    return [f"{folder}/steps", f"steps={steps}", "work=2000", "halo=8000"]


def probe(_data: Path, folder: Path, scale: int) -> Trial:
    job, files = write_job(folder, "job", "true", "1-16", stand_in(folder)), 100 * scale
    for i in range(files):
        (job.parent / f"input{i}").write_bytes(bytes(100_000))
    return Trial(files, ["probe", "--yes", "--probes", 4, "--job", job])


def submit(_data: Path, folder: Path, scale: int) -> Trial:
    command, (launcher, *flags) = solver(folder, 50 * scale), CROWDED_LAUNCHER
    job = write_job(folder, "job", " ".join(command), "2", f"launcher = '{launcher}', args = {json.dumps(flags)}")
    before = partial(ask, "import", "runs.csv", "--job", job, *STORE, folder=folder)
    return Trial(50 * scale, ["submit", "--yes", "--job", job, *STORE], [*CROWDED_LAUNCHER, "-np", 2, *command], before)


def queued(verb: str, _data: Path, folder: Path, scale: int) -> Trial:
    slurm = "backend = 'slurm'\nslurm.types.local = { partition = 'all', nodes = 1 }\n"
    jobs = [write_job(folder, f"job{i}", "true", "2", stand_in(folder), slurm) for i in range(3 * scale)]

    def submit_all() -> None:
        for job in jobs:
            ask("import", "runs.csv", "--job", job, *STORE, folder=folder)
            perform([binary(), "submit", "--yes", "--detach", "--job", job, *STORE], folder)

    return Trial(len(jobs), [*verb.split(), *STORE], before=submit_all)


def profile(_data: Path, folder: Path, scale: int) -> Trial:
    command = [*CROWDED_LAUNCHER, "-np", 2, *solver(folder, 50 * scale)]
    return Trial(50 * scale, ["profile", "--", *command], command)


def records(command: str, _data: Path, folder: Path, scale: int) -> Trial:
    (folder / "records").mkdir()
    generate(folder / "records", 1024 * scale, peers=26)
    return Trial(1024 * scale, [*command.split(), "records"])


def network(_data: Path, folder: Path, scale: int) -> Trial:
    peer = [*CROWDED_LAUNCHER, "-np", 2, "NPopenmpi", "-u", 1 << 20, "-p", 0, "-n", 100, "-o", f"{FRESH}/netpipe.txt"]
    return Trial(2 * scale, ["network", "--no-save", "--", *CROWDED_LAUNCHER, "-np", 2 * scale], peer if scale == 1 else None)


CASES = [
    Case("probe", "4 probes of `true` under a stand-in launcher, with {} inputs of 100 kB", probe),
    Case("submit", "{} steps of a solver on 2 ranks", submit, BARE),
    Case("status", "{} runs in the queue of a stand-in Slurm", partial(queued, "status")),
    Case("cleanup", "The same {}", partial(queued, "cleanup --yes")),
    Case("profile", "{} steps of a solver on 2 ranks", profile, BARE),
    Case("profile --read", "Invented records of an hour on {} ranks", partial(records, "profile --read")),
    Case("report profile", "The same, of {} ranks", partial(records, f"report profile --output {FRESH}/page.html")),
    Case("network", "{} ranks in shared memory", network, "NetPIPE, 100 times a size up to 1 MiB; it times only one pair"),
]
