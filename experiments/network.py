"""`mpick network` beside NetPIPE, between two network namespaces on a link shaped to several rates.

Needs root, iproute2, Open MPI and NetPIPE (Debian's netpipe-openmpi), and two idle cores.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

from program import binary, print_table

FOLDER = Path("/run/mpick-network")
HOSTS = ["10.79.0.2", "10.79.0.3"]
SIZES = [4, 1 << 10, 64 << 10, 1 << 20]
MOST_DIFFERENCE = 0.10
# Stands in for ssh. Each host gets a name and a core of its own.
AGENT = """#!/bin/sh
host=$1; shift
exec ip netns exec "$host" taskset -c $((${host##*.} - 2)) unshare --uts sh -c "hostname host${host##*.}; $*"
"""
LAUNCHER = shlex.split(
    f"mpirun.openmpi --allow-run-as-root -np 2 --host {','.join(HOSTS)} --bind-to none "
    f"--mca plm_rsh_agent {FOLDER}/agent --mca plm_rsh_no_tree_spawn 1 --mca rtc ^hwloc --mca pml ob1 --mca btl self,tcp"
)


def run(*words: object) -> str:
    done = subprocess.run([str(word) for word in words], cwd=FOLDER, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{words}\n{done.stdout}{done.stderr}")
    return done.stdout


def make_hosts() -> None:
    subprocess.run(["mount", "-t", "tmpfs", "hosts", "/run"], check=True)
    FOLDER.mkdir()
    (FOLDER / "agent").write_text(AGENT)
    (FOLDER / "agent").chmod(0o755)
    steps = ["link set lo up", "link add bridge type bridge", "addr add 10.79.0.1/24 dev bridge", "link set bridge up"]
    for i, host in enumerate(HOSTS):
        steps += [
            f"netns add {host}",
            f"link add link{i} type veth peer name eth0 netns {host}",
            f"link set link{i} master bridge up",
            f"-n {host} addr add {host}/24 dev eth0",
            f"-n {host} link set eth0 up",
            f"-n {host} link set lo up",
        ]
    for step in steps:
        run("ip", *step.split())


def shape(mbit: int) -> None:
    # A millisecond's worth, and two full frames at least.
    burst = max(mbit * 125, 3200)
    for host in HOSTS:
        run("tc", "-n", host, *f"qdisc replace dev eth0 root tbf rate {mbit}mbit burst {burst} latency 50ms".split())


def netpipe_us(size: int, mbit: int, *flags: str) -> float:
    """For one message one way. NetPIPE sends its first size a hundred times, so it starts from one byte."""
    repeats = max(2, round(0.15e6 / (2 * (10 + 8 * (size + 100) / mbit))))
    run(*LAUNCHER, "NPopenmpi", "-l", 1, "-u", size, "-p", 0, "-n", repeats, "-o", "netpipe.txt", *flags)
    rows = [line.split() for line in (FOLDER / "netpipe.txt").read_text().splitlines()]
    return next(1e6 * float(seconds) for length, _, seconds in rows if int(length) == size)


def measure(mpick: Path, mbit: int) -> tuple[list[float], list[float], float]:
    """mpick's figures, NetPIPE's, and how long mpick took."""
    # A virtual machine's latency drifts from second to second, and mpick times it first.
    latency = netpipe_us(SIZES[0], mbit)
    began = time.monotonic()
    network = json.loads(run("env", f"XDG_DATA_HOME={FOLDER}", mpick, "network", "--format=json", "--", *LAUNCHER))["networks"][0]
    seconds = time.monotonic() - began
    one_way = {size["bytes"]: size["one_way_us"] for size in network["sizes"]}
    ours = [network["latency_us"], *(one_way[size] for size in SIZES[1:]), 1000 * network["bandwidth_gbps"]]
    theirs = [latency, *(netpipe_us(size, mbit) for size in SIZES[1:]), 8 * SIZES[-1] / netpipe_us(SIZES[-1], mbit, "-s")]
    return ours, theirs, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rates", type=int, nargs="+", default=[50, 200, 1000, 5000], help="in Mbit/s, from 20")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--binary", type=Path, help="in place of a release build")
    arguments = parser.parse_args()
    mpick = (arguments.binary or binary()).resolve()
    if os.getpid() != 1:
        apart = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"]
        os.execvp("unshare", [*apart, sys.executable, *sys.argv, "--binary", str(mpick)])
    make_hosts()
    rows, differences = [], []
    for mbit in arguments.rates:
        shape(mbit)
        ours, theirs, seconds = zip(*(measure(mpick, mbit) for _ in range(arguments.repeats)), strict=True)
        medians = [[statistics.median(figure) for figure in zip(*tool, strict=True)] for tool in (ours, theirs)]
        pairs = list(zip(*medians, strict=True))
        differences += [abs(a / b - 1) for a, b in pairs]
        cells = [f"{a:,.{int(b < 1000)}f} / {b:,.{int(b < 1000)}f} ({a / b - 1:+.1%})" for a, b in pairs]
        rows.append([f"{mbit:,}", *cells, f"{statistics.median(seconds):.0f} s"])
    print_table(["Mbit/s", "Latency, us", "1 KiB, us", "64 KiB, us", "1 MiB, us", "Bandwidth, Mbit/s", "Takes"], rows)
    if max(differences) > MOST_DIFFERENCE:
        raise SystemExit(f"The tools differ by up to {max(differences):.0%}.")


if __name__ == "__main__":
    main()
