#!/usr/bin/env python3
"""Place the jobs that run at seeded moments of each trace, beside first-fit and best-fit decreasing.

Traffic and capacity are worked out here from each VM's host and pins, not taken from mpick's own figures.
"""

import gzip
import json
import random
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from program import binary, new_parser, print_table, write_csv

CORES = 64
VM_SIZES = (2, 4, 8)
GIB_PER_VCPU = (1, 2, 3, 4, 6, 8)
PATTERNS = ("ring", "all-to-all")
ARRIVALS = ("in order", "interleaved")
METHODS = ("first", "best", "mpick")


@dataclass(frozen=True)
class Limits:
    name: str
    nodes: int
    gib: int
    reserved_per_node: int = 0

    @property
    def node_cores(self) -> int:
        return CORES // self.nodes - self.reserved_per_node


CORES_ONLY = Limits("cores only", 1, 4096)
MEMORY_AND_NUMA = Limits("memory and NUMA", 2, 256)
RESERVED = Limits("memory, NUMA and reserved cores", 2, 240, 1)
PARTS = {"cores": CORES_ONLY, "memory": MEMORY_AND_NUMA, "reserved": RESERVED}


@dataclass(frozen=True)
class Job:
    vms: int
    vcpus: int
    gib: int
    remaining: int


# For each job, the host of each of its VMs.
Assignment = list[list[int]]


def read_trace(path: Path) -> list[tuple[int, int, int]]:
    """Starts, ends and processors."""
    with gzip.open(path, "rt", errors="replace") as file:
        rows = [[int(float(word)) for word in line.split()[1:5]] for line in file if line.strip() and line[0] != ";"]
    return [(at + max(wait, 0), at + max(wait, 0) + run, size) for at, wait, run, size in rows if run > 0 and size > 0]


def moments(path: Path, count: int, seed: int, sizes: list[int]) -> Iterator[list[Job]]:
    """Moments at which nothing runs are drawn again. Each job draws a VM size, and memory to go with it."""
    trace, draw = sorted(read_trace(path)), random.Random(f"{path.name} {seed}")
    while count:
        now = draw.randrange(trace[0][0], trace[-1][0])
        jobs = []
        for end, size in [(end, size) for start, end, size in trace if start <= now < end]:
            vcpus = draw.choice([own for own in sizes if own <= size] or [min(sizes)])
            jobs.append(Job(-(-size // vcpus), vcpus, vcpus * draw.choice(GIB_PER_VCPU), end - now))
        if jobs:
            count -= 1
            yield jobs


def arrivals(jobs: list[Job], arrival: str) -> list[int]:
    """The job of each VM. Interleaved jobs take turns."""
    if arrival == "in order":
        return [j for j, job in enumerate(jobs) for _ in range(job.vms)]
    return [j for _, j in sorted((vm, j) for j, job in enumerate(jobs) for vm in range(job.vms))]


def decreasing_fit(jobs: list[Job], arrived: list[int], limits: Limits, is_best_fit: bool) -> Assignment:
    """VM by VM, the largest first, onto the first host that has room or the one with the fewest free cores."""
    by_size = defaultdict(list)
    for j in arrived:
        by_size[jobs[j].vcpus, 0 if limits == CORES_ONLY else jobs[j].gib].append(j)
    hosts: list[list[list[int]]] = []
    assignment: Assignment = [[] for _ in jobs]
    for (vcpus, gib), vms in sorted(by_size.items(), reverse=True):
        # Among equal VMs, the host that either rule chooses stays its choice until it is full.
        order = sorted(range(len(hosts)), key=lambda h: sum(node[0] for node in hosts[h]) if is_best_fit else h)
        waiting = vms[::-1]
        for host in [*order, *range(len(hosts), len(hosts) + len(vms))]:
            if not waiting:
                break
            if host == len(hosts):
                hosts.append([[limits.node_cores, limits.gib // limits.nodes] for _ in range(limits.nodes)])
            for node in hosts[host]:
                while waiting and node[0] >= vcpus and node[1] >= gib:
                    node[:] = node[0] - vcpus, node[1] - gib
                    assignment[waiting.pop()].append(host)
    return assignment


def alone(job: Job, limits: Limits) -> list[int]:
    each = limits.nodes * min(limits.node_cores // job.vcpus, limits.gib // limits.nodes // job.gib)
    return [vm // each for vm in range(job.vms)]


def traffic(jobs: list[Job], assignment: Assignment, pattern: str) -> float:
    """Every vCPU sends one unit: to the next VM, or in equal shares to all others."""
    total = 0.0
    for job, hosts in zip(jobs, assignment, strict=True):
        if pattern == "ring":
            total += job.vcpus * sum(a != b for a, b in zip(hosts, hosts[1:] + hosts[:1], strict=True))
        elif job.vms > 1:
            total += job.vcpus * sum(size * (job.vms - size) for size in Counter(hosts).values()) / (job.vms - 1)
    return total


def drain_times(jobs: list[Job], assignment: Assignment) -> list[int]:
    ends: dict[int, int] = defaultdict(int)
    for job, hosts in zip(jobs, assignment, strict=True):
        for host in set(hosts):
            ends[host] = max(ends[host], job.remaining)
    return list(ends.values())


def write_case(folder: Path, jobs: list[Job], limits: Limits, pattern: str, arrival: str) -> list[str]:
    """With hosts enough for every job to have its own."""
    count = sum(alone(job, limits)[-1] + 1 for job in jobs)
    hosts = ([host, CORES, limits.gib, limits.nodes, limits.nodes * limits.reserved_per_node] for host in range(count))
    rows = [(j, job.vms) for j, job in enumerate(jobs)] if arrival == "in order" else [(j, 1) for j in arrivals(jobs, arrival)]
    requests = ([j, vms, jobs[j].vcpus, jobs[j].gib, jobs[j].remaining, pattern] for j, vms in rows)
    return [
        str(write_csv(folder / "hosts.csv", ["host", "cores", "memory_gib", "numa_nodes", "reserved_cores"], hosts)),
        str(write_csv(folder / "requests.csv", ["cluster", "vms", "vcpus", "memory_gib", "remaining_s", "traffic"], requests)),
    ]


def checked(vms: list[Any], jobs: list[Job], limits: Limits) -> Assignment:
    assignment: Assignment = [[] for _ in jobs]
    cpus: dict[tuple[str, int], list[int]] = defaultdict(list)
    gib: Counter[tuple[str, int]] = Counter()
    for vm in vms:
        j, node = int(vm["cluster"]), (vm["host"], vm["numa_node"])
        assert len(vm["cpus"]) == jobs[j].vcpus
        assignment[j].append(int(vm["host"]))
        cpus[node] += vm["cpus"]
        gib[node] += jobs[j].gib
    each = CORES // limits.nodes
    for (_, number), own in cpus.items():
        assert len(set(own)) == len(own) and number < limits.nodes
        assert number * each + limits.reserved_per_node <= min(own) and max(own) < (number + 1) * each
    assert max(gib.values()) <= limits.gib // limits.nodes
    assert [len(hosts) for hosts in assignment] == [job.vms for job in jobs]
    return assignment


@dataclass
class Tally:
    """Sums over moments, by method."""

    excess: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    hosts: Counter[str] = field(default_factory=Counter)
    host_seconds: Counter[str] = field(default_factory=Counter)
    over_limit: int = 0

    def add(self, excess: dict[str, float], drains: dict[str, list[int]]) -> None:
        for method in METHODS:
            self.excess[method] += excess[method]
            self.hosts[method] += len(drains[method])
            self.host_seconds[method] += sum(drains[method])
        self.over_limit += len(drains["mpick"]) > 1.01 * min(len(drains["first"]), len(drains["best"]))

    def cells(self) -> list[str]:
        def change(sums: Counter[str]) -> str:
            return f"{sums['mpick'] / min(sums['first'], sums['best']) - 1:+.2%}"

        least = min(self.excess["first"], self.excess["best"])
        removed = f"{1 - self.excess['mpick'] / least:.1%}" if least > 1e-6 else "-"
        excess = [f"{abs(self.excess[method]):,.0f}" for method in METHODS]
        return [*excess, removed, change(self.hosts), str(self.over_limit), change(self.host_seconds)]


def compare(command: list[str], traces: dict[str, list[list[Job]]], limits: Limits, folder: Path) -> None:
    tallies: dict[tuple[str, str, str], Tally] = defaultdict(Tally)
    for name, cases in traces.items():
        for jobs, arrival in product(cases, ARRIVALS):
            arrived = arrivals(jobs, arrival)
            placed = {method: decreasing_fit(jobs, arrived, limits, method == "best") for method in ("first", "best")}
            for pattern in PATTERNS:
                files = write_case(folder, jobs, limits, pattern, arrival)
                placed["mpick"] = checked(json.loads(subprocess.check_output([*command, *files]))["vms"], jobs, limits)
                bound = traffic(jobs, [alone(job, limits) for job in jobs], pattern)
                excess = {method: traffic(jobs, own, pattern) - bound for method, own in placed.items()}
                drains = {method: drain_times(jobs, own) for method, own in placed.items()}
                for group in (name, "All"):
                    tallies[group, pattern, arrival].add(excess, drains)
    print(f"\n{limits.name}: traffic above the lower bound, and mpick against the better of the two")
    headings = ["Trace", "Traffic", "Arrival", "First fit", "Best fit", "mpick", "Removed", "Hosts", "Over 1%", "Host-hours"]
    print_table(headings, ([*key, *tallies[key].cells()] for key in product([*traces, "All"], PATTERNS, ARRIVALS)))


def speed(command: list[str], cases: list[list[Job]], folder: Path) -> Iterator[list[str]]:
    largest = {
        "most VMs": max(cases, key=lambda jobs: sum(job.vms for job in jobs)),
        "most jobs": max(cases, key=len),
    }
    for (name, moment), times, limits in product(largest.items(), (1, 10), (CORES_ONLY, MEMORY_AND_NUMA)):
        jobs, seconds = moment * times, []
        files = write_case(folder, jobs, limits, "all-to-all", "in order")
        for _ in range(5):
            start = time.perf_counter()
            subprocess.run([*command, *files], stdout=subprocess.DEVNULL, check=True)
            seconds.append(time.perf_counter() - start)
        sizes = [f"{count:,}" for count in (len(jobs), sum(job.vms for job in jobs))]
        yield [f"{name} x {times}", limits.name, *sizes, f"{statistics.median(seconds):.2f} s"]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--moments", type=int, default=50, help="of each trace")
    parser.add_argument("--vcpus", type=int, nargs="+", default=VM_SIZES, help="the VM sizes that jobs draw from")
    parser.add_argument("--extra-hosts", default="1%")
    parser.add_argument("--only", choices=[*PARTS, "speed"])
    args = parser.parse_args()
    command = [str(binary()), "place", "vms", "--format", "json", "--extra-hosts", args.extra_hosts]
    paths = sorted((args.data / "traces").glob("*.swf.gz"))
    traces = {path.name.removesuffix(".swf.gz"): list(moments(path, args.moments, args.seed, args.vcpus)) for path in paths}
    with tempfile.TemporaryDirectory() as folder:
        for part, limits in PARTS.items():
            if args.only in (None, part):
                compare(command, traces, limits, Path(folder))
        if args.only in (None, "speed"):
            cases = [jobs for own in traces.values() for jobs in own]
            print_table(["Moment", "Limits", "Jobs", "VMs", "Time"], speed(command, cases, Path(folder)))


if __name__ == "__main__":
    main()
