#!/usr/bin/env python3
"""Run MPI programs under SimGrid on simulated clusters of up to 256 ranks, and keep their profiles.

Writes runs.csv and types.csv to the folder, and goes on from what an earlier call left there. Needs
Debian's libsimgrid-dev and libgslcblas0. The NAS kernels and HPC Challenge come from Debian's sources.
"""

import argparse
import math
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from program import read_csv, run, write_csv

OWN_SOURCES = Path(__file__).resolve().parent / "simulated"
MOST_RANKS = 256
# Cases small enough to simulate have little work for each message, so cores run this much slower than the host's.
SLOWDOWN = 10
# A simulated run stands for one with this many times its steps, so that billing by the second plays no part.
STRETCH = 10_000
HPCC_ORDERS = {"hpcc-hpl": 1024, "hpcc-ptrans": 2048, "hpcc-fft": 4096}
PROGRAMS = {
    "nas-ep": "ep {ranks} S",
    "nas-is": "is {ranks} W",
    "hpcc-hpl": "hpcc hpl",
    "hpcc-ptrans": "hpcc ptrans",
    "hpcc-fft": "hpcc fft",
    "own-poisson": "solvers poisson",
    "own-heat": "solvers heat",
    "own-alignment": "solvers alignment",
    "own-bodies": "solvers bodies",
}
FIGURES = ["seconds", "mpi_fraction", "wait_fraction", "messages_per_second", "message_bytes", "network_bytes_per_second"]


@dataclass(frozen=True)
class Kind:
    cores: int
    speed: float
    fabric: str

    @property
    def name(self) -> str:
        return f"{self.family}.{self.cores}"

    @property
    def family(self) -> str:
        return f"{'fast' if self.speed > 1 else 'slow'}-{self.fabric}"

    @property
    def link(self) -> tuple[int, float]:
        """Gbit/s, and microseconds from node to node."""
        return (100, 1.7) if self.fabric == "infiniband" else (10, 28)

    def catalog_row(self) -> dict[str, object]:
        return {
            "provider": "simulated",
            "instance_type": self.name,
            "family": self.family,
            "cores": self.cores,
            "memory_gib": 4 * self.cores,
            "core_score": 2400 * self.speed,
            "memory_gbs": 6 * self.speed * self.cores,
            "network_gbps": self.link[0],
            "fabric": self.fabric,
            "price_per_hour": 0.04 * self.cores * self.speed * (1.3 if self.fabric == "infiniband" else 1),
            "boot_seconds": 0,
            "minimum_seconds": 0,
        }

    def platform(self, nodes: int) -> str:
        gbps, latency = self.link
        return (
            '<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd"><platform version="4.1">'
            f'<cluster id="c" prefix="n" suffix="" radical="0-{nodes - 1}" speed="{self.speed}Gf" core="{self.cores}" '
            f'bw="{gbps}Gbps" lat="{latency / 2}us" loopback_bw="{4 * self.cores}GBps" loopback_lat="0.3us"/></platform>'
        )


KINDS = [Kind(*traits) for traits in product((8, 32), (1.0, 1.4), ("ethernet", "infiniband"))]


def fetch(folder: Path, *packages: str) -> None:
    """With lists of its own, so that the system's are left as they are."""
    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    uri, release = run("apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", "Label: Debian", folder=folder).split()[
        :2
    ]
    (folder / "sources.list").write_text(f"deb-src {uri} {release} main\n")
    paths = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists", "Cache": "."}
    options = [f"-oDir::{name}={folder / path}" for name, path in paths.items()]
    run("apt-get", *options, "update", folder=folder)
    run("apt-get", *options, "source", "--tar-only", *packages, folder=folder)
    for archive in (path for path in folder.glob("*.orig.tar.*") if path.suffix != ".asc"):
        run("tar", "xf", archive, folder=folder)


def build(folder: Path) -> None:
    if not any(folder.glob("hpcc-*")):
        fetch(folder, "simgrid", "hpcc")
    nas, hpcc = next(folder.glob("simgrid-*/examples/smpi/NAS")), next(folder.glob("hpcc-*"))
    parts = ("hpl/src/*/*.c", "hpl/testing/*/*.c", "PTRANS/*.c", "FFT/*.c", "src/io.c", "src/noopt.c", "src/HPL_slamch.c")
    hpcc_flags = [f"-I{hpcc}/include", f"-I{hpcc}/hpl/include", "-DHPL_CALL_CBLAS", "-l:libgslcblas.so.0"]
    recipes: dict[str, list[object]] = {
        "ep": [nas / "ep.c", nas / "nas_common.c"],
        "is": [nas / "is.c", nas / "nas_common.c"],
        "solvers": [OWN_SOURCES / "solvers.c"],
        "hpcc": [OWN_SOURCES / "hpcc_section.c", *(path for part in parts for path in hpcc.glob(part)), *hpcc_flags],
    }
    for name, recipe in recipes.items():
        if not (folder / name).exists():
            run("smpicc", "-O2", "-w", "-Wl,-Bsymbolic", OWN_SOURCES / "figures.c", *recipe, "-lm", "-o", name, folder=folder)


def hpcc_input(sources: Path, order: int, ranks: int) -> str:
    lines = next(sources.glob("hpcc-*/_hpccinf.txt")).read_text().splitlines()
    rows = 2 ** (int(math.log2(ranks)) // 2)
    # The order, block size, grid, and the broadcast that does not poll, which is slow to simulate.
    for line, value in {6: order, 8: 32, 11: rows, 12: ranks // rows, 23: 4}.items():
        lines[line - 1] = str(value)
    return "\n".join(lines) + "\n"


def simulate(sources: Path, program: str, kind: Kind, nodes: int) -> list[float]:
    """The run's FIGURES."""
    ranks = nodes * kind.cores
    name, *arguments = PROGRAMS[program].format(ranks=ranks).split()
    settings = [f"host-speed:{SLOWDOWN}Gf", "coll-selector:mpich", "alltoall:bruck", "alltoallv:pair"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "platform.xml").write_text(kind.platform(nodes))
        (folder / "hosts").write_text("".join(f"n{rank // kind.cores}\n" for rank in range(ranks)))
        if program in HPCC_ORDERS:
            (folder / "hpccinf.txt").write_text(hpcc_input(sources, HPCC_ORDERS[program], ranks))
        launch = ["smpirun", "-np", ranks, "-hostfile", "hosts", "-platform", "platform.xml"]
        flags = [f"--cfg=smpi/{setting}" for setting in settings]
        log = run(*launch, *flags, sources / name, *arguments, folder=folder, variables={"RANKS_PER_NODE": str(kind.cores)})
    of_ranks = [[float(word) for word in line.split()[1:]] for line in log.splitlines() if line.startswith("figures ")]
    if len(of_ranks) != ranks:
        raise SystemExit(f"{program} on {nodes} x {kind.name}: {len(of_ranks)} of {ranks} ranks finished\n{log[-2000:]}")
    elapsed, in_mpi, messages, sent, remote = zip(*of_ranks, strict=True)
    seconds = max(elapsed)
    # A rank that ends early waits for the others in MPI_Finalize.
    in_mpi = tuple(own + seconds - end for own, end in zip(in_mpi, elapsed, strict=True))
    mean = statistics.fmean(in_mpi)
    rates = [statistics.fmean(messages) / seconds, sum(sent) / sum(messages), sum(remote) / nodes / seconds]
    return [seconds * STRETCH, mean / seconds, (mean - min(in_mpi)) / seconds, *rates]


def cases() -> Iterator[tuple[str, Kind, int]]:
    for program, kind, power in product(PROGRAMS, KINDS, range(6)):
        if kind.cores * 2**power <= MOST_RANKS:
            yield program, kind, 2**power


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="outside the repository, such as DATA/grids/simulated")
    folder = parser.parse_args().folder.resolve()
    sources, runs = folder / "sources", folder / "runs.csv"
    sources.mkdir(parents=True, exist_ok=True)
    build(sources)
    write_csv(folder / "types.csv", KINDS[0].catalog_row(), (kind.catalog_row().values() for kind in KINDS))
    rows: list[list[object]] = [[*row.values()] for row in read_csv(runs)] if runs.exists() else []
    for program, kind, nodes in cases():
        case: list[object] = [program, program, kind.name, str(nodes), str(nodes * kind.cores), "ok"]
        if all(row[: len(case)] != case for row in rows):
            rows.append([*case, *(f"{figure:.6g}" for figure in simulate(sources, program, kind, nodes))])
            write_csv(runs, ["app", "workload", "instance_type", "nodes", "ranks", "status", *FIGURES], rows)


if __name__ == "__main__":
    main()
