"""A Jacobi solver as written, as `mpick overlap` patches it and as overlapped without mpick, on a shaped link.

The link is set so that the halos take about as long as a sweep. Needs root, iproute2, Open MPI and two idle cores.
"""

import shutil
import statistics
from pathlib import Path

from hosts import FOLDER, HOSTS, LAUNCHER, enter_namespaces, run, shape
from program import binary, new_parser, print_table

ROWS, COLUMNS, STEPS = 512, 16384, 25
LEAST_SHARE = 0.9
VERSIONS = {
    "As written": ("original", "blocking"),
    "Overlapped without mpick": ("original", "by-hand"),
    "Patched": ("patched", "blocking"),
    "Patched, without its progress calls": ("idle", "blocking"),
}


def build(mpick: Path) -> None:
    source = FOLDER / "jacobi.c"
    shutil.copy(Path(__file__).with_name(source.name), source)
    run("mpicc.openmpi", "-O2", source, "-o", "original")
    (FOLDER / "diff").write_text(run(mpick, "overlap", "--patch", source))
    run("patch", "-p1", "-i", "diff")
    run("mpicc.openmpi", "-O2", source, "-o", "patched")
    source.write_text(source.read_text().replace("if (!done)", "if (0)"))
    run("mpicc.openmpi", "-O2", source, "-o", "idle")


def solve(program: str, mode: str) -> tuple[float, str]:
    """Milliseconds for a step, and the grid's digest."""
    seconds, digest = run(*LAUNCHER, FOLDER / program, ROWS, COLUMNS, STEPS, mode).split()
    return 1000 * float(seconds) / STEPS, digest


def main() -> None:
    parser = new_parser(__doc__, takes_data=False)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    mpick = binary()
    enter_namespaces()
    build(mpick)
    alone = statistics.median(solve("original", "alone")[0] for _ in range(3))
    mbit = round(2 * COLUMNS * 64 / alone / 1000)
    for host in HOSTS:
        shape(host, mbit)
    rounds = [[solve(*version) for version in VERSIONS.values()] for _ in range(arguments.repeats)]
    if len({digest for results in rounds for _, digest in results}) != 1:
        raise SystemExit("The versions give different grids.")
    times = [sorted(own for own, _ in results) for results in zip(*rounds, strict=True)]
    gains = [statistics.median(times[0]) - statistics.median(own) for own in times]
    print(f"A sweep alone takes {alone:.1f} ms, and the link carries {mbit} Mbit/s.")
    rows = [
        [name, f"{statistics.median(own):.1f}", f"{own[0]:.1f}-{own[-1]:.1f}", f"{gain / gains[1]:.0%}"]
        for name, own, gain in zip(VERSIONS, times, gains, strict=True)
    ]
    print_table(["Version", "Step, ms", "Range", "Share of the gain"], rows)
    if gains[2] < LEAST_SHARE * gains[1]:
        raise SystemExit(f"The patch gains less than {LEAST_SHARE:.0%} of what overlapping without mpick does.")


if __name__ == "__main__":
    main()
