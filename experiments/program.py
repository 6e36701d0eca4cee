"""What the experiments share: arguments, the binary, running commands, and tables."""

import argparse
import csv
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

Row = dict[str, str]
ROOT = Path(__file__).resolve().parent.parent
# In the environment, so that a script that starts itself again keeps its choice.
BINARY = "EXPERIMENT_BINARY"


def absolute(path: str) -> Path:
    """For arguments, as commands run in other folders."""
    return Path(path).resolve()


def use_binary(path: str) -> None:
    os.environ[BINARY] = str(absolute(path))


def binary() -> Path:
    if BINARY not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
        use_binary(f"{ROOT}/target/release/mpick")
    return Path(os.environ[BINARY])


def new_parser(description: str | None, takes_data: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if takes_data:
        parser.add_argument("data", type=absolute, help="the data folder")
    parser.add_argument("--binary", type=use_binary, help="an mpick to use, in place of a release build")
    return parser


@cache
def empty_home() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def environment(**variables: str) -> dict[str, str]:
    """Without the user's store, refreshed prices and measured networks, which would change the figures."""
    inherited = {name: value for name, value in os.environ.items() if name != "MPICK_STORE"}
    return inherited | {"XDG_DATA_HOME": empty_home().name} | variables


def run(*command: object, folder: Path | None = None, variables: dict[str, str] | None = None) -> str:
    """What it prints. By default it runs where there is no job file."""
    words, settings = [str(word) for word in command], environment(**variables or {})
    done = subprocess.run(words, cwd=folder or empty_home().name, env=settings, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{shlex.join(words)}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def ask(*arguments: object, folder: Path | None = None) -> Any:
    return json.loads(run(binary(), *arguments, "--format", "json", folder=folder))


def read_csv(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
    return path


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    """As Markdown, row by row, because some take a while."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
