#!/usr/bin/env python3
"""What the profiler costs a job, how well its steps forecast a run, and how long a large profile takes to analyse.

Needs root, iproute2, the programs of applications.py, EZTrace, Valgrind and GNU time. All but `instructions` need two
idle cores.
"""

import json
import random
import shutil
import statistics
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import applications
import hosts
from hosts import FOLDER, LOCAL_LAUNCHER, run
from program import ROOT, binary, new_parser, print_table

LOOPS = ["`MPI_Allreduce`", "`MPI_Irecv`, `MPI_Isend`, `MPI_Waitall`", "`MPI_Allreduce` after work"]
RANKS = 16_384


def per_call(mpick: Path) -> None:
    run("mpicc.openmpi", "-O2", ROOT / "experiments/calls.c", "-o", "calls")
    launcher = ["mpirun.openmpi", "--allow-run-as-root", "-np", "1", "--mca", "pml", "ob1"]

    def best(*command: object) -> list[float]:
        texts = [run(*command) + run("rm", "-rf", "calls_trace") for _ in range(5)]
        runs = [[float(line[3:]) for line in text.splitlines() if line.startswith("ns ")] for text in texts]
        return [min(loop) for loop in zip(*runs, strict=True)]

    plain, ours = best(*launcher, "./calls"), best(mpick, "profile", "--", *launcher, "./calls")
    theirs = best(*launcher, "eztrace", "-t", "openmpi", "./calls")
    rows = zip(LOOPS, plain, ours, theirs, strict=True)
    cells = (
        [loop, f"{own - bare:.0f} ns", f"{peer - bare:.0f} ns", f"{(own - bare) / (peer - bare):.2f}"]
        for loop, bare, own, peer in rows
    )
    print_table(["Added to each call", "mpick", "EZTrace", "Ratio"], cells)


def count_instructions(dump: Path, profiled: set[str]) -> tuple[int, int]:
    """Those of the profiler and of what it calls for itself, and those of the program outside MPI."""
    library, callee_library, callee, is_call = "", "", "", False
    total = ours = in_mpi = 0
    for line in dump.read_text().splitlines():
        key, _, value = line.partition("=")
        if key == "ob":
            library = value
        elif key == "cob":
            callee_library = value
        elif key == "cfn":
            callee = value.split("'")[0].removeprefix("P")
        elif key == "calls":
            is_call = True
        elif line[:1].isdigit():
            cost, is_ours = int(line.split()[1]), "libmpick" in library
            if not is_call:
                total, ours = total + cost, ours + cost * is_ours
            elif is_ours and callee_library and "libmpick" not in callee_library:
                in_mpi, ours = (in_mpi + cost, ours) if callee in profiled else (in_mpi, ours + cost)
            callee_library, is_call = "", False
    return ours, total - ours - in_mpi


def instructions(mpick: Path) -> None:
    callgrind = ["valgrind", "--tool=callgrind", "--compress-strings=no", "--compress-pos=no", "--callgrind-out-file=dump.%p"]

    def rows() -> Iterator[list[str]]:
        for name, command in applications.prepare(FOLDER, length=0.08).items():
            run(
                mpick,
                "profile",
                "-o",
                "profile.json",
                "--",
                *LOCAL_LAUNCHER,
                "--mca",
                "mpi_yield_when_idle",
                1,
                *callgrind,
                *command,
            )
            calls = json.loads((FOLDER / "profile.json").read_text())["calls"]
            profiled = {*calls, "MPI_Init", "MPI_Init_thread", "MPI_Finalize"}
            dumps = list(FOLDER.glob("dump.*"))
            ours, theirs = map(sum, zip(*(count_instructions(dump, profiled) for dump in dumps), strict=True))
            run("rm", *dumps)
            yield [
                name,
                f"{sum(call['count'] for call in calls.values()):,}",
                f"{theirs / 1e9:.1f} billion",
                f"{ours / theirs:.3%}",
            ]

    print_table(["Program", "Calls", "Instructions outside MPI", "Added"], rows())


def stopped(mpick: Path) -> None:
    """A full run's time as forecast by probes that are stopped after a tenth of the profiler's steps."""

    def rows() -> Iterator[list[str]]:
        for name, command in applications.prepare(FOLDER, length=3).items():
            run(mpick, "profile", "-o", "profile.json", "--", *LOCAL_LAUNCHER, *command)
            whole = json.loads((FOLDER / "profile.json").read_text())
            count = whole["step"]["count"]
            job = f"""name = "{name}"
                command = "{" ".join(command)}"
                inputs = ["in.lj", "si.in", "water.tpr"]
                mpi = {{ launcher = "mpirun.openmpi", args = ["--allow-run-as-root", "--mca", "pml", "ob1"] }}
                steps = {{ full = {count}, probe = {count // 10}, stop = true }}
                # It does nothing, and so gives several probes of one configuration.
                factors.turn = [1, 2]"""
            (FOLDER / "mpick.toml").write_text(job)
            probes = json.loads(run(mpick, "probe", "--yes", "--ranks", 2, "--store", "store", "--format", "json"))["runs"]
            forecast = statistics.median(probe["seconds"] for probe in probes)
            took = statistics.median(float(probe["details"]["wall_seconds"]) for probe in probes)
            yield [
                name,
                f"{count:,}",
                f"{whole['wall_seconds']:.1f} s",
                f"{took:.1f} s",
                f"{forecast / whole['wall_seconds'] - 1:+.1%}",
            ]

    print_table(["Program", "Steps found", "Full run", "Probe", "Error of the forecast"], rows())


def generate(folder: Path, ranks: int, peers: int) -> None:
    """An hour of a job with 128 ranks a host, with one host slowed for ten minutes, in the layout of the library's format.rs."""
    draw, ends = random.Random(0), [100_000_000]
    while ends[-1] < 3600e9:
        ends.append(ends[-1] + max(ends[-1] // 64, 100_000_000))

    def timeline(is_slowed: bool) -> bytes:
        def window(end: int) -> bytes:
            work = draw.randrange(6800, 7200)
            usual = 5000 if is_slowed and 1200e9 < end < 1800e9 else 7000
            return struct.pack("<Q6HI8H", end, 10_000 - work, 0, 300, 20, 0, 0, 0, work, usual, 10_000 - work, 3000, 0, 0, 0, 0)

        return b"".join(map(window, ends))

    timelines = [timeline(i == 0) for i in range(64)]
    calls = b"".join(
        struct.pack("<32s3Q", name, 10**6, 10**10, 10**11) for name in [b"Isend", b"Irecv", b"Waitall", b"Allreduce"]
    )
    for rank in range(ranks):
        sent = [figure for i in range(peers) for figure in ((rank + 1 + 31 * i) % ranks, 10**6, 10**10)]
        head = struct.pack(
            "<2I64s16Q2Q4I", rank, ranks, b"node%d" % (rank // 128), *[2**64 - 1] * 16, 0, 2**30, 1, len(ends), 4, peers
        )
        head += struct.pack("<42Q", peers * 10**10, 0, *[10**5] * 39, 0) + bytes(67 * 8)
        body = head + timelines[0 if rank // 128 == 7 else 1 + rank % 63] + calls + struct.pack(f"<{len(sent)}Q", *sent)
        check = -sum(memoryview(b"mpickpr1" + body).cast("Q")) % 2**64
        (folder / f"{rank}.rank").write_bytes(b"mpickpr1" + struct.pack("<Q", check) + body)


def analysis(mpick: Path) -> None:
    def rows() -> Iterator[list[str]]:
        for peers in [26, 512]:
            folder = Path(tempfile.mkdtemp())
            generate(folder, RANKS, peers)
            command = ["/usr/bin/time", "-f", "%e %M", mpick, "profile", "--read", folder, "--output", folder / "profile.json"]
            seconds, kib = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stderr.split()
            found = {noise["host"] for noise in json.loads((folder / "profile.json").read_text())["noise"]}
            shutil.rmtree(folder)
            yield [str(peers), f"{seconds} s", f"{int(kib) / 1000:.0f} MB", ", ".join(found)]

    print_table([f"Peers of each of {RANKS:,} ranks", "Time", "Memory", "Noise found on"], rows())


def main() -> None:
    parts = {"per-call": per_call, "instructions": instructions, "stopped": stopped, "analysis": analysis}
    parser = new_parser(__doc__, takes_data=False)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    mpick = binary()
    hosts.enter_namespaces()
    for name, part in parts.items():
        if arguments.only in (None, name):
            part(mpick)


if __name__ == "__main__":
    main()
