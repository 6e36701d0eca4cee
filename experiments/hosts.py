"""Two hosts for Open MPI on one machine, each a network namespace with a name and a core of its own. Needs root."""

import os
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import program

FOLDER = Path("/run/mpick-hosts")
HOSTS = ["10.79.0.2", "10.79.0.3"]
# Stands in for ssh.
AGENT = """#!/bin/sh
host=$1; shift
exec ip netns exec "$host" taskset -c $((${host##*.} - 2)) unshare --uts sh -c "hostname host${host##*.}; $*"
"""
LAUNCHER = shlex.split(
    f"mpirun.openmpi --allow-run-as-root -np 2 --host {','.join(HOSTS)} --bind-to none "
    f"--mca plm_rsh_agent {FOLDER}/agent --mca plm_rsh_no_tree_spawn 1 --mca rtc ^hwloc --mca pml ob1 --mca btl self,tcp"
)
# Both ranks on this host, in shared memory.
LOCAL_LAUNCHER = shlex.split("mpirun.openmpi --allow-run-as-root -np 2 --bind-to hwthread --use-hwthread-cpus --mca pml ob1")
# Any number of ranks on this host, with no network.
CROWDED_LAUNCHER = shlex.split(
    "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none "
    "--mca mpi_yield_when_idle 1 --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
)

run = partial(program.run, folder=FOLDER)


def enter_namespaces() -> None:
    """Starts the script again in namespaces of its own, which end with it, and makes the hosts there."""
    if os.getpid() != 1:
        program.binary()  # It cannot be built without a network.
        unshare = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"]
        os.execvp("unshare", [*unshare, sys.executable, *sys.argv])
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


def shape(host: str, mbit: int) -> None:
    """Limits what the host sends."""
    # A millisecond's worth, and two full frames at least.
    burst = max(mbit * 125, 3200)
    run("tc", "-n", host, *f"qdisc replace dev eth0 root tbf rate {mbit}mbit burst {burst} latency 50ms".split())
