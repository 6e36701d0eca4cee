"""What `mpick overlap` finds in MPI sources from Debian's source packages, and how long 100,000 lines take.

Each patched file is compiled, and not run. Needs Open MPI's headers.
"""

import json
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from program import ROOT, binary, new_parser, print_table, run
from simulate import fetch

PACKAGES = ["hpcc", "simgrid", "netpipe", "mrbayes", "tachyon", "gerris", "mpich"]
# Whole trees, but for these: the rest of them implements MPI, or tests its corners.
PARTS = {"simgrid": "examples/smpi", "mpich": "examples"}
VERDICTS = ["patch", "possible", "on-request", "refused", "needed"]
LINES = 100_000


def compiles(source: str, flags: list[str], folder: Path) -> bool:
    command = ["mpicc.openmpi", "-fsyntax-only", "-w", *flags, source]
    return subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode == 0


def survey(mpick: Path, tree: Path, part: str) -> tuple[Any, str]:
    """The answer, and how many of the patched files compile of those that did before."""
    folders = sorted({path.parent.relative_to(tree) for path in (tree / part).rglob("*.h")})
    flags = [f"-I{folder}" for folder in folders]
    answer = json.loads(run(mpick, "overlap", part, *flags, "--format=json", folder=tree))
    files = {finding["file"] for finding in answer["findings"] if finding["verdict"] == "patch"}
    if not files:
        return answer, ""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(tree, Path(scratch) / "copy", symlinks=True))
        sound = [file for file in files if compiles(file, flags, copy)]
        (copy / "diff").write_text(run(mpick, "overlap", "--patch", part, *flags, folder=copy))
        run("patch", "-p1", "-i", "diff", folder=copy)
        return answer, f"{sum(compiles(file, flags, copy) for file in sound)} of {len(sound)}"


def seconds(mpick: Path, sources: list[str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder, times = Path(scratch), []
        for number, text in enumerate(sources):
            (folder / f"{number}.c").write_text(text)
        for _ in range(5):
            began = time.monotonic()
            run(mpick, "overlap", "--patch", ".", folder=folder)
            times.append(time.monotonic() - began)
    return f"{statistics.median(times):.2f}"


def jacobi_copies(lines: int) -> str:
    solver = (ROOT / "experiments/jacobi.c").read_text()
    renamed = (re.sub(r"\b(blocking|row|by_hand|main)\b", rf"\g<1>{n}", solver) for n in range(lines // solver.count("\n") + 1))
    return "".join(renamed)


def speed(mpick: Path) -> None:
    """On nothing but halo codes, which are the most work for each line."""
    programs = ROOT / "tests/overlap"
    common = (programs / "common.h").read_text()
    texts = [path.read_text().replace('#include "../common.h"', common) for path in sorted(programs.glob("*/*.c"))]
    copies = -(-LINES // sum(text.count("\n") for text in texts))
    cases = {"Copies of the test programs": texts * copies, "Copies of the Jacobi solver, in one file": [jacobi_copies(LINES)]}
    rows = ([name, f"{sum(text.count(chr(10)) for text in own):,}", seconds(mpick, own)] for name, own in cases.items())
    print_table(["Sources", "Lines", "Seconds"], rows)


def main() -> None:
    parser = new_parser(__doc__, takes_data=False)
    parser.add_argument("folder", type=Path, nargs="?", help="for the packages, outside the repository; without it, only timings")
    arguments = parser.parse_args()
    mpick = binary()
    if not arguments.folder:
        speed(mpick)
        return
    folder, rows, reasons = arguments.folder.resolve(), [], Counter[str]()
    if not (folder / "lists").exists():
        fetch(folder, *PACKAGES)
    for package in PACKAGES:
        tree = next(path for path in sorted(folder.iterdir()) if path.is_dir() and path.name.lower().startswith(package))
        answer, compiling = survey(mpick, tree, PARTS.get(package, "."))
        counts = Counter(finding["verdict"] for finding in answer["findings"])
        reasons.update(re.sub('`.*?`|".*?"', "X", own["reason"]) for own in answer["findings"] if own["verdict"] == "refused")
        rows.append([tree.name, f"{answer['lines']:,}", *(str(counts[verdict]) for verdict in VERDICTS), compiling])
    print_table(["Package", "Lines", *VERDICTS, "Patched files that compile"], rows)
    print_table(["Refused because", "Calls"], ([reason, str(count)] for reason, count in reasons.most_common(12)))


if __name__ == "__main__":
    main()
