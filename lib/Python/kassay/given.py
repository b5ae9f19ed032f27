"""What a caller gives as a submission or a problem, and the files that kassay reads for it."""

import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Source:
    """A submission or a problem that is in no file. `name` is its path in the result."""

    text: str | bytes
    name: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str | bytes):
            raise TypeError(f"a Source is text, not {type(self.text).__name__}")


def anchored(given: str | os.PathLike[str] | Source) -> str | Source:
    """The same, wherever the working directory goes."""
    if isinstance(given, Source):
        return given
    source, is_operator, name = os.fspath(given).rpartition("::")
    if not is_operator or os.path.exists(given):
        return os.path.abspath(given)
    return f"{source if source.isidentifier() else os.path.abspath(source)}::{name}"


class SourceFiles:
    def __init__(self) -> None:
        self._folder = ""
        self._names: dict[str, str] = {}

    def path(self, given: str | os.PathLike[str] | Source, role: str) -> str:
        """Writes a source, under its role unless it has a name."""
        if not isinstance(given, Source):
            return os.fspath(given)
        # A folder each, since a submission can read all of its own.
        self._folder = self._folder or tempfile.mkdtemp(prefix="sources-")
        name = given.name or f"{role}.py"
        path = Path(self._folder, str(len(self._names)), Path(name).name)
        path.parent.mkdir()
        text = given.text
        path.write_bytes(text.encode(errors="replace") if isinstance(text, str) else text)
        self._names[str(path)] = name
        return str(path)

    def rename(self, reply: Any) -> Any:
        """Gives the files their sources' names throughout a value of JSON."""
        if not self._names:
            return reply
        text = json.dumps(reply)
        for path, name in self._names.items():
            text = text.replace(json.dumps(path)[1:-1], json.dumps(name)[1:-1])
        return json.loads(text)

    def remove(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
