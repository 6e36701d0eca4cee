"""`mpick network` beside NetPIPE, between two network namespaces on a link shaped to several rates.

Needs root, iproute2, Open MPI and NetPIPE (Debian's netpipe-openmpi), and two idle cores.
"""

import json
import statistics
import time
from pathlib import Path

from hosts import FOLDER, HOSTS, LAUNCHER, enter_namespaces, run, shape
from program import binary, new_parser, print_table

SIZES = [4, 1 << 10, 64 << 10, 1 << 20]
MOST_DIFFERENCE = 0.10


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
    network = json.loads(run(mpick, "network", "--no-save", "--format=json", "--", *LAUNCHER))["networks"][0]
    seconds = time.monotonic() - began
    one_way = {size["bytes"]: size["one_way_us"] for size in network["sizes"]}
    ours = [network["latency_us"], *(one_way[size] for size in SIZES[1:]), 1000 * network["bandwidth_gbps"]]
    theirs = [latency, *(netpipe_us(size, mbit) for size in SIZES[1:]), 8 * SIZES[-1] / netpipe_us(SIZES[-1], mbit, "-s")]
    return ours, theirs, seconds


def main() -> None:
    parser = new_parser(__doc__, takes_data=False)
    parser.add_argument("--rates", type=int, nargs="+", default=[50, 200, 1000, 5000], help="in Mbit/s, from 20")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    mpick = binary()
    enter_namespaces()
    rows, differences = [], []
    for mbit in arguments.rates:
        for host in HOSTS:
            shape(host, mbit)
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
