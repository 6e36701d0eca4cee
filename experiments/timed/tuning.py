"""The commands that make a chosen configuration faster."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import place_vms
from overlap_sources import jacobi_copies
from program import write_csv
from rank_maps import Traffic, mesh, write_graph, write_profile
from timed.case import FRESH, Case, Trial

RANKS_PER_NODE = 64
SCOTCH = "Scotch's `gpart -b0`, from its own format; it leaves more bytes between nodes on a mesh, and ignores sockets"


def overlap(_data: Path, folder: Path, scale: int) -> Trial:
    (folder / "solver.c").write_text(source := jacobi_copies(10_000 * scale))
    return Trial(source.count("\n"), ["overlap", "--patch", "solver.c"], ["mpicc.openmpi", "-fsyntax-only", "solver.c"])


def star(ranks: int) -> Traffic:
    """A master and its workers."""
    return {(0, rank): 1000 + rank * 7919 % 1000 for rank in range(1, ranks)}


def as_csv(path: Path, traffic: Traffic, _ranks: int) -> Path:
    return write_csv(path, ["from", "to", "bytes"], ([*pair, size] for pair, size in traffic.items()))


def place_ranks(pattern: Callable[[int], Traffic], name: str, _data: Path, folder: Path, scale: int) -> Trial:
    ranks = 2048 * scale
    traffic = pattern(ranks)
    source = (as_csv if name.endswith(".csv") else write_profile)(folder / name, traffic, ranks)
    write_graph(folder / "traffic.grf", traffic, ranks)
    peer = ["scotch_gpart", ranks // RANKS_PER_NODE, "traffic.grf", f"{FRESH}/map", "-Cd", "-b0"]
    return Trial(ranks, ["place", "ranks", source, f"--ranks-per-node={RANKS_PER_NODE}", "--sockets=2"], peer)


@cache
def busy_moment(data: Path) -> list[place_vms.Job]:
    """Of five moments of Curie, the one with the most jobs."""
    return max(place_vms.moments(next(data.glob("traces/*Curie*")), 5, 0, list(place_vms.VM_SIZES)), key=len)


def place_vm_clusters(data: Path, folder: Path, scale: int) -> Trial:
    jobs, limits = busy_moment(data) * scale, place_vms.MEMORY_AND_NUMA
    files, vms = place_vms.write_case(folder, jobs, limits, "all-to-all", "in order"), place_vms.arrivals(jobs, "in order")
    return Trial(len(vms), ["place", "vms", *files], partial(place_vms.decreasing_fit, jobs, vms, limits, is_best_fit=False))


CASES = [
    Case("overlap", "{} lines of halo code", overlap, "None; as a floor, `gcc -fsyntax-only`"),
    Case("place ranks", "The profile of a mesh on {} ranks", partial(place_ranks, mesh, "profile.json"), SCOTCH),
    Case("place ranks", "The same {} from a CSV", partial(place_ranks, mesh, "traffic.csv"), "The same"),
    Case("place ranks", "A star of {} ranks, from a CSV", partial(place_ranks, star, "traffic.csv"), "The same"),
    Case("place vms", "{} VMs", place_vm_clusters, "First-fit decreasing in Python, already loaded; it ignores traffic and pins"),
]
