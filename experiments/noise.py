#!/usr/bin/env python3
"""How often `mpick profile` finds noise that is put into real runs, and how often it cries wolf.

Needs root, iproute2, the programs of applications.py, and two idle cores. Runs that are already in the folder are
only read again, so it can be stopped and resumed.
"""

import contextlib
import json
import os
import random
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import applications
import hosts
from program import absolute, binary, environment, new_parser, print_table

# Those of steps.c have work that must not pass for noise.
SOLVERS = {
    "heavy steps": "./steps steps=900 work=2000 halo=8000 heavy=40 every=100",
    "imbalance": "./steps steps=900 work=2000 halo=8000 skew=50",
    "two phases": "./steps steps=900 work=2000 halo=8000 phase=500",
}
SPELL = 2.0
NOTABLE = 0.2


@dataclass
class Trial:
    program: str
    fault: str
    is_spread: bool
    rank: int
    strength: float
    delay: float
    seconds: float = 0.0
    live_alarms: int = 0


def hog(trial: Trial, process: int) -> None:
    core = min(os.sched_getaffinity(process))
    niceness = round(6 * (1 - trial.strength))
    busy = subprocess.Popen(["taskset", "-c", str(core), "nice", "-n", str(niceness), "sh", "-c", "while :; do :; done"])
    time.sleep(SPELL)
    busy.kill()
    busy.wait()


def cpu_share(trial: Trial) -> float:
    return 0.8 - 0.4 * trial.strength


def quota(trial: Trial, process: int) -> None:
    first_version = Path("/sys/fs/cgroup/cpu")
    parent = first_version if first_version.is_dir() else first_version.parent
    group = parent / "mpick-noise"
    group.mkdir(exist_ok=True)
    (group / ("cpu.cfs_quota_us" if parent == first_version else "cpu.max")).write_text(str(int(1e5 * cpu_share(trial))))
    (group / "cgroup.procs").write_text(str(process))
    time.sleep(SPELL)
    with contextlib.suppress(ProcessLookupError):
        (parent / "cgroup.procs").write_text(str(process))
    group.rmdir()


def stops(trial: Trial, process: int) -> None:
    """As cpulimit does it."""
    with contextlib.suppress(ProcessLookupError):
        for _ in range(int(SPELL / 0.1)):
            os.kill(process, signal.SIGSTOP)
            time.sleep(0.1 * (1 - cpu_share(trial)))
            os.kill(process, signal.SIGCONT)
            time.sleep(0.1 * cpu_share(trial))


def link(trial: Trial, _process: int) -> None:
    hosts.shape(hosts.HOSTS[trial.rank], int(1000 * 0.05**trial.strength))
    time.sleep(SPELL)
    hosts.run("tc", "-n", hosts.HOSTS[trial.rank], "qdisc", "del", "dev", "eth0", "root")


FAULTS: dict[str, Callable[[Trial, int], None]] = {"CPU hog": hog, "CPU quota": quota, "CPU stops": stops, "shaped link": link}


def trials(programs: list[str], seed: int, rounds: int) -> Iterator[Trial]:
    draw = random.Random(seed)
    for _ in range(rounds):
        for program in programs:
            settings = [
                ("none", False),
                ("none", True),
                *((fault, fault == "shaped link" or draw.random() < 0.5) for fault in FAULTS),
            ]
            for fault, is_spread in settings:
                yield Trial(program, fault, is_spread, draw.randrange(2), draw.random(), draw.uniform(0.8, 1.4))


def perform(trial: Trial, command: list[str], mpick: Path, records: Path) -> None:
    launcher = hosts.LAUNCHER if trial.is_spread else hosts.LOCAL_LAUNCHER
    words = [str(mpick), "profile", "--keep", str(records), "--output", "profile.json", "--", *launcher, *command]
    with (hosts.FOLDER / "said").open("w") as said:
        job = subprocess.Popen(words, cwd=hosts.FOLDER, env=environment(), stdout=subprocess.DEVNULL, stderr=said)
    if trial.fault != "none":
        while not (found := list(records.glob(f"{trial.rank}-*.rank"))) and job.poll() is None:
            time.sleep(0.02)
        # A job that died before it left a record says why below.
        if found:
            time.sleep(trial.delay)
            FAULTS[trial.fault](trial, int(found[0].stem.split("-")[-1]))
    failed, text = job.wait(), (hosts.FOLDER / "said").read_text()
    if failed:
        raise SystemExit(text)
    trial.seconds = json.loads((hosts.FOLDER / "profile.json").read_text())["profiled_seconds"]
    trial.live_alarms = text.count("mpick: noise:")


def score(folder: Path, mpick: Path, verbose: bool) -> Iterator[list[str]]:
    done = {path.with_suffix(""): Trial(**json.loads(path.read_text())) for path in sorted(folder.glob("*.json"))}
    tally: dict[str, list[tuple[bool, bool, bool]]] = {}
    for records, trial in done.items():
        noise = json.loads(hosts.run(mpick, "profile", "--read", records, "--format", "json"))["noise"]
        like = [
            own for own in done.values() if (own.program, own.is_spread, own.fault) == (trial.program, trial.is_spread, "none")
        ]
        lost = trial.seconds - statistics.median([own.seconds for own in like] or [trial.seconds])
        slowdown = lost / max(SPELL - lost, 0.01)
        worst: dict[str, object] = max(noise, key=lambda own: own["lost_seconds"], default={})
        is_right = (worst.get("rank"), worst.get("kind")) == (
            trial.rank,
            "network" if trial.fault == "shaped link" else "compute",
        )
        if verbose:
            told = [(own["kind"], own["rank"], own["start_seconds"], own["end_seconds"], own["slowdown"]) for own in noise]
            print(
                records.name,
                trial.program,
                trial.fault,
                trial.is_spread,
                trial.rank,
                f"{trial.seconds:.1f} s {slowdown:.2f}",
                told,
            )
        # The CPU faults all slow their rank by a quarter or more, but a link may not be what a program waits for.
        if trial.fault != "shaped link" or slowdown >= NOTABLE:
            tally.setdefault(trial.fault, []).append((bool(noise), is_right and trial.fault != "none", trial.live_alarms > 0))
    for fault, rows in tally.items():
        yield [fault, str(len(rows)), *(str(sum(column)) for column in zip(*rows, strict=True))]


def main() -> None:
    parser = new_parser(__doc__, takes_data=False)
    parser.add_argument("folder", type=absolute, help="for the runs' records")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=4, help="each has 36 runs, and takes four minutes")
    parser.add_argument("--minutes", type=float, default=1e9, help="after which no more runs are started")
    parser.add_argument("--only", choices=["none", *FAULTS], help="the one fault to run")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    mpick, folder = binary(), arguments.folder
    hosts.enter_namespaces()
    end = time.monotonic() + 60 * arguments.minutes
    folder.mkdir(exist_ok=True)
    commands = applications.prepare(hosts.FOLDER) | {name: command.split() for name, command in SOLVERS.items()}
    for i, trial in enumerate(trials(list(commands), arguments.seed, arguments.rounds)):
        records = folder / f"{arguments.seed}-{i:03}"
        if arguments.only in (None, trial.fault) and not records.with_suffix(".json").exists() and time.monotonic() < end:
            hosts.run("rm", "-rf", records)
            perform(trial, commands[trial.program], mpick, records)
            records.with_suffix(".json").write_text(json.dumps(asdict(trial)))
    header = ["Fault", "Runs", "With an alarm", "Right rank and kind", "Told while running"]
    print_table(header, list(score(folder, mpick, arguments.verbose)))


if __name__ == "__main__":
    main()
