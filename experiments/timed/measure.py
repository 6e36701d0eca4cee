"""The median time of a trial and of its peer."""

import os
import resource
import shlex
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from program import binary, environment
from timed.case import FRESH, TOOLS, Peer, Trial

MOST_RUNS = 15
# No further run starts once so many seconds have gone by.
PATIENCE = 1.0


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(whose)[:2]) for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def perform(work: Peer, folder: Path) -> None:
    if callable(work):
        work()
        return
    words = [str(word) for word in work]
    settings = environment(XDG_DATA_HOME=str(folder / FRESH), PATH=f"{folder / TOOLS}:{os.environ['PATH']}")
    with (folder / "stderr").open("w") as said, open(os.devnull, "r+") as nothing:
        done = subprocess.run(words, cwd=folder, env=settings, stdin=nothing, stdout=nothing, stderr=said, check=False)
    if done.returncode:
        raise SystemExit(f"{shlex.join(words)}\n{(folder / 'stderr').read_text()[-2000:]}")


def measure(trial: Trial, folder: Path, counts_cpu: bool) -> tuple[float, float, float | None]:
    """mpick's seconds and megabytes, and the peer's seconds."""
    clock = cpu_seconds if counts_cpu else time.perf_counter

    def once(work: Peer) -> float:
        shutil.rmtree(folder / FRESH, ignore_errors=True)
        (folder / FRESH).mkdir()
        trial.before()
        start = clock()
        perform(work, folder)
        return clock() - start

    def median(first: Peer, others: Peer) -> float:
        """The first run warms the caches, and counts only if there is no time for another."""
        end = time.monotonic() + PATIENCE
        seconds = [once(first)]
        while len(seconds) <= MOST_RUNS and time.monotonic() < end:
            seconds.append(once(others))
        return statistics.median(seconds[1:] or seconds)

    command = [binary(), *trial.arguments]
    # A child of this process would count this one's memory as its own.
    seconds = median(["/usr/bin/time", "--format=%M", "--output=peak", *command], command)
    megabytes = int((folder / "peak").read_text()) * 1024 / 1e6
    return seconds, megabytes, median(trial.peer, trial.peer) if trial.peer else None
