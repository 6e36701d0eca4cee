"""Sets `mpick place ranks` beside block placement and Scotch, in bytes between nodes, and times it.

Needs Debian's scotch, lammps and openmpi-bin. The LAMMPS traffic is recorded; the patterns are generated.
"""

import itertools
import json
import math
import os
import random
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from applications import LAMMPS
from hosts import CROWDED_LAUNCHER
from program import ROOT, ask, binary, new_parser, print_table, run

Traffic = dict[tuple[int, int], int]
# Debian's Scotch has 32-bit integers, and multiplies weights by distances.
SCOTCH_TOTAL = 2**28
# Tiles of uneven size around a drop of atoms, which make LAMMPS's traffic irregular.
DROP = LAMMPS.replace("create_atoms 1 box", "region drop sphere 6 7 8 6\ncreate_atoms 1 region drop").replace(
    "thermo 100", "comm_style tiled\nbalance 1.0 rcb"
)


def lammps(mpick: Path, folder: Path, deck: str, ranks: int) -> Traffic:
    """A profile that is in the folder already is used again."""
    profile = folder / f"{'drop' if deck == DROP else 'melt'}-{ranks}.json"
    if not profile.exists():
        (folder / "in.lj").write_text(deck)
        command = f"-np {ranks} lmp -in in.lj -var steps 40 -log none"
        run(mpick, "profile", "-o", profile, "--", *CROWDED_LAUNCHER, *command.split(), folder=folder)
    by_rank = json.loads(profile.read_text())["by_rank"]
    return {(own["rank"], to): size for own in by_rank for to, size, _ in own["sent_to"]}


def stencil(shape: tuple[int, ...], periodic: bool, corners: bool = False) -> Traffic:
    """Halos of a block that is 32 cells wide."""
    ranks = {place: rank for rank, place in enumerate(itertools.product(*map(range, shape)))}
    steps = [step for step in itertools.product((-1, 0, 1), repeat=len(shape)) if any(step)]
    traffic: Traffic = defaultdict(int)
    for step in (step for step in steps if corners or step.count(0) == len(shape) - 1):
        for place, rank in ranks.items():
            other = tuple((a + b) % side if periodic else a + b for a, b, side in zip(place, step, shape, strict=True))
            if other in ranks:
                traffic[rank, ranks[other]] += 8 * 32 ** step.count(0)
    return traffic


def pencils(rows: int, columns: int) -> Traffic:
    """A 3-D FFT's two transposes: all to all within each row, and within each column."""
    traffic: Traffic = {}
    for rank in range(rows * columns):
        row, column = divmod(rank, columns)
        traffic |= {(rank, row * columns + other): rows for other in range(columns) if other != column}
        traffic |= {(rank, other * columns + column): columns for other in range(rows) if other != row}
    return traffic


def matrix_transpose(side: int) -> Traffic:
    """Each block goes to its mirror image, between halo exchanges."""
    traffic = stencil((side, side), periodic=False)
    for row, column in itertools.permutations(range(side), 2):
        traffic[row * side + column, column * side + row] += 1024
    return traffic


def mesh(ranks: int) -> Traffic:
    """Points at random in a cube, numbered along one axis. Each talks to about 14 near ones."""
    chance = random.Random(ranks)
    points = sorted([chance.random() for _ in range(3)] for _ in range(ranks))
    reach = (14 / ranks / 4.19) ** (1 / 3)
    cells = defaultdict(list)
    for rank, point in enumerate(points):
        cells[tuple(int(x / reach) for x in point)].append(rank)
    traffic = {}
    for cell, members in cells.items():
        around = [rank for near in itertools.product(*((x - 1, x, x + 1) for x in cell)) for rank in cells.get(near, [])]
        for a, b in itertools.product(members, around):
            if a != b and (distance := math.dist(points[a], points[b])) < reach:
                traffic[a, b] = 1 + int(1000 * (1 - distance / reach) * chance.lognormvariate(0, 0.5))
    return traffic


def power_law(ranks: int) -> Traffic:
    """Preferential attachment, as in graph analytics: a few ranks talk to very many."""
    chance, ends, traffic = random.Random(ranks), [0], {}
    for rank in range(1, ranks):
        for other in chance.choices(ends, k=4):
            traffic[rank, other] = 1 + int(chance.lognormvariate(5, 1))
            ends += [other]
        ends += [rank] * 4
    return traffic


def cases(mpick: Path, folder: Path) -> Iterator[tuple[str, list[int], Callable[[], Traffic]]]:
    """A name, the ranks on a node to try, and the traffic."""
    yield "LAMMPS melt", [8, 16], partial(lammps, mpick, folder, LAMMPS, 64)
    yield "LAMMPS melt", [8, 32], partial(lammps, mpick, folder, LAMMPS, 128)
    yield "LAMMPS drop", [12, 16], partial(lammps, mpick, folder, DROP, 96)
    yield "2-D stencil", [16, 36], partial(stencil, (24, 24), False)
    yield "2-D stencil", [64], partial(stencil, (128, 128), False)
    yield "3-D stencil", [64, 96], partial(stencil, (12, 12, 12), True)
    yield "3-D stencil", [128], partial(stencil, (32, 32, 16), True)
    yield "27-point stencil", [64], partial(stencil, (32, 32, 16), False, True)
    yield "Pencil transposes", [16, 64], partial(pencils, 32, 32)
    yield "Pencil transposes", [64], partial(pencils, 128, 128)
    yield "Matrix transpose", [32], partial(matrix_transpose, 32)
    yield "Matrix transpose", [64], partial(matrix_transpose, 128)
    yield "Irregular mesh", [48], partial(mesh, 960)
    yield "Irregular mesh", [32, 128], partial(mesh, 16384)
    yield "Power law", [32], partial(power_law, 1024)
    yield "Power law", [64], partial(power_law, 16384)


def shuffled(traffic: Traffic, ranks: int) -> Traffic:
    names = random.Random(0).sample(range(ranks), ranks)
    return {(names[a], names[b]): size for (a, b), size in traffic.items()}


def between_nodes(traffic: Traffic, node_of: list[int]) -> int:
    return sum(size for (a, b), size in traffic.items() if node_of[a] != node_of[b])


def write_graph(path: Path, traffic: Traffic, ranks: int) -> None:
    scale = min(1, SCOTCH_TOTAL / (2 * sum(traffic.values())))
    edges: list[dict[int, int]] = [defaultdict(int) for _ in range(ranks)]
    for (a, b), size in traffic.items():
        edges[a][b] += size
        edges[b][a] += size
    rows = [f"{len(own)} " + " ".join(f"{max(1, round(size * scale))} {to}" for to, size in own.items()) for own in edges]
    path.write_text(f"0\n{ranks} {sum(map(len, edges))}\n0 010\n" + "\n".join(rows) + "\n")


def scotch(graph: Path, nodes: int, *flags: str) -> list[int]:
    words = run("scotch_gpart", nodes, graph, "-Cd", *flags, folder=graph.parent).split()
    return [node for _, node in sorted(zip(map(int, words[1::2]), map(int, words[2::2]), strict=True))]


@cache
def real_profile() -> Any:
    return ask("profile", "--read", ROOT / "tests/fixtures/records-1/clean-lammps")


def write_profile(path: Path, traffic: Traffic, ranks: int) -> Path:
    """A real profile's JSON with other ranks in it."""
    profile = real_profile()
    sent_to: list[list[tuple[int, int, int]]] = [[] for _ in range(ranks)]
    for (a, b), size in traffic.items():
        sent_to[a].append((b, size, 1))
    by_rank = [profile["by_rank"][0] | {"rank": rank, "sent_to": own} for rank, own in enumerate(sent_to)]
    heat = profile["heat"] | {"lost_percent": []}
    path.write_text(json.dumps(profile | {"ranks": ranks, "by_rank": by_rank, "heat": heat}, separators=(",", ":")))
    return path


def place(mpick: Path, profile: Path, each: int) -> tuple[list[int], float]:
    """Each rank's node, and the seconds of the whole command."""
    began = time.perf_counter()
    answer = run(
        mpick, "place", "ranks", profile, f"--ranks-per-node={each}", "--sockets=2", "--format=json", folder=profile.parent
    )
    seconds = time.perf_counter() - began
    return [seat["node"] for seat in json.loads(answer)["map"]], seconds


def compare(mpick: Path, folder: Path, traffic: Traffic, ranks: int, each: int) -> list[str]:
    node_of, _ = place(mpick, write_profile(folder / "traffic.json", traffic, ranks), each)
    if set(Counter(node_of).values()) != {each}:
        raise SystemExit("mpick's nodes are not equally full")
    own, block = between_nodes(traffic, node_of), between_nodes(traffic, [rank // each for rank in range(ranks)])
    graph, nodes = folder / "traffic.grf", ranks // each
    write_graph(graph, traffic, ranks)
    strict = [scotch(graph, nodes, "-b0", *strategy) for strategy in [[], ["-cq"], ["-cb"], ["-cbq"]]]
    peer = min((between_nodes(traffic, other) for other in strict if max(Counter(other).values()) == each), default=None)
    loose = between_nodes(traffic, scotch(graph, nodes, "-b0.03", "-cq"))
    return [f"{own / block:.2f}", f"{own / peer:.2f}" if peer else "never balanced", f"{own / loose:.2f}"]


def timing(mpick: Path, folder: Path, traffic: Traffic, ranks: int, each: int) -> list[str]:
    profile = write_profile(folder / "traffic.json", traffic, ranks)
    return [f"{statistics.median(place(mpick, profile, each)[1] for _ in range(3)):.2f}"]


def rows(mpick: Path, folder: Path, only: str, is_timed: bool) -> Iterator[list[str]]:
    for name, sizes, make in cases(mpick, folder):
        if only.lower() not in name.lower():
            continue
        traffic = make()
        ranks, measure = 1 + max(map(max, traffic)), timing if is_timed else compare
        for each in sizes if ranks == 16384 or not is_timed else []:
            orders = [measure(mpick, folder, own, ranks, each) for own in (traffic, shuffled(traffic, ranks))]
            yield [name, f"{ranks:,}", str(each), *(" / ".join(pair) for pair in zip(*orders, strict=True))]


def main() -> None:
    parser = new_parser(__doc__, takes_data=False)
    parser.add_argument("--folder", type=Path, help="keeps the LAMMPS profiles for another time")
    parser.add_argument("--only", default="", help="a part of the names of the cases to run")
    parser.add_argument("--time", action="store_true", help="time the largest cases instead")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        mpick, folder = binary(), (arguments.folder or Path(scratch)).resolve()
        figures = ["Seconds"] if arguments.time else ["Of block's", "Of Scotch's", "Of Scotch's with 3% slack"]
        print("Each cell has the ranks in their own order, and then shuffled.")
        print_table(["Traffic", "Ranks", "On a node", *figures], rows(mpick, folder, arguments.only, arguments.time))


if __name__ == "__main__":
    main()
