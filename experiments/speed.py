#!/usr/bin/env python3
"""Time every command, from start to exit, on a usual input and on ten times that, beside a peer.

Needs the packages of requirements.txt, and Debian's time, sqlite3, scotch, libopenmpi-dev and netpipe-openmpi.
It takes about four minutes on two idle cores.
"""

import tempfile
from pathlib import Path

from program import new_parser, print_table
from timed import planning, running, searching, stored, tuning
from timed.case import Case
from timed.measure import measure

CASES = [*searching.CASES, *stored.CASES, *running.CASES, *planning.CASES, *tuning.CASES]
SCALES = (1, 10)


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{1000 * seconds:.0f} ms"


def row(case: Case, data: Path, counts_cpu: bool) -> list[str]:
    sizes, times, memories, peer_times = [], [], [], []
    for scale in SCALES if case.has_size else SCALES[:1]:
        with tempfile.TemporaryDirectory() as name:
            trial = case.prepare(data, Path(name), scale)
            seconds, megabytes, peer_seconds = measure(trial, Path(name), counts_cpu)
        sizes.append(f"{trial.size:,}")
        times.append(shown(seconds))
        memories.append(f"{megabytes:,.0f}")
        peer_times += [] if peer_seconds is None else [shown(peer_seconds)]
    about = case.input.format(" / ".join(sizes))
    return [f"`{case.command}`", about, " / ".join(times), " / ".join(memories), " / ".join(peer_times), case.peer]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=[""], metavar="COMMAND", help="the commands that start with one of these")
    parser.add_argument("--cpu", action="store_true", help="count CPU seconds, which a busy machine changes less")
    args = parser.parse_args()
    cases = [case for case in CASES if case.command.startswith(tuple(args.only))]
    if not cases:
        parser.error(f"--only matches none of: {', '.join(dict.fromkeys(case.command for case in CASES))}")
    header = ["Command", "Usual input / ten times that", "CPU time" if args.cpu else "Time", "Peak MB", "Peer's time", "Peer"]
    print_table(header, (row(case, args.data, args.cpu) for case in cases))


if __name__ == "__main__":
    main()
