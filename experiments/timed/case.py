"""What is timed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[object]
# A function runs in this process, so its start and its reading of files are not counted.
Peer = Command | Callable[[], object]
# A folder in the trial's, which is emptied before each run.
FRESH = "fresh"
# Another, which comes first on the PATH.
TOOLS = "tools"


@dataclass
class Trial:
    size: int
    arguments: Command
    peer: Peer | None = None
    # Sets the stage for each run, and is not timed.
    before: Callable[[], object] = lambda: None


@dataclass
class Case:
    command: str
    # With {} for the sizes.
    input: str
    # From the data folder, the folder that the command runs in, and the scale.
    prepare: Callable[[Path, Path, int], Trial]
    peer: str = "None"
    has_size: bool = True
