"""`kassay serve`: check, eval and profile over MCP, on standard input and output.

A problem runs with the user's own rights, so a client can only choose among those that the command
line named. It cannot change an option either.
"""

import json
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from kassay import commands, feedback
from kassay.commands import KassayError
from kassay.feedback import Json
from kassay.given import Source
from kassay.pool import Pool
from kassay.results import Result

_T = TypeVar("_T")

_FEEDBACK_CHARACTERS = 6000
_NAME = "submission.py"
_INSTRUCTIONS = """Judges GPU kernels. A submission is a Python file that defines ModelNew, in place
of a problem's Model, or the functions that an operator names. Give it as `source`, or as a `path`
beneath the server's working folder. `problem` may be left out if there is only one."""


@dataclass
class Answer:
    #: Whether it passed; or for `check`, whether it has no error.
    ok: bool
    verdict: str | None
    speedup: float | None
    device: str | None
    feedback: str


class _Judge:
    def __init__(self, settings: Json) -> None:
        self._settings = settings
        self._pool: Pool | None = None
        self._opening = threading.Lock()

    def names(self) -> list[str]:
        return [each["name"] for each in self._settings["problems"]]

    def _posed(self, name: str) -> Json:
        known = self._settings["problems"]
        # "level1/19" and "level1/19_ReLU" stand for "level1/19_ReLU.py".
        found = [each for each in known if not name or each["name"] in (name, f"{name}.py")] or [
            each for each in known if "/" in name and each["name"].startswith(f"{name}_")
        ]
        if len(found) != 1:
            raise KassayError(f"name one of the {len(known)} problems that `problem` lists")
        posed: Json = found[0]
        return posed

    def text(self, name: str) -> str:
        posed = self._posed(name)
        rules = (f"# {line}".rstrip() for line in posed["rules"].rstrip().splitlines())
        return "\n".join([posed["text"], *rules])

    @staticmethod
    def _file(path: str, source: str) -> Path | None:
        if bool(path) == bool(source):
            raise KassayError("give either `source` or `path`")
        if source:
            return None
        found = Path(path).resolve()
        if not found.is_relative_to(Path.cwd().resolve()) or not found.is_file():
            raise KassayError(f"{path} is no file beneath {Path.cwd()}")
        return found

    @staticmethod
    def _answer(result: Result, file: Path | None, source: str) -> Answer:
        text = file.read_text(errors="replace") if file and result.status != "failed" else source
        device = result.raw.get("device")
        return Answer(
            result.ok,
            result.verdict,
            result.speedup,
            device and (device["name"] or device["kind"]),
            feedback.write(result.raw, _FEEDBACK_CHARACTERS, source=text),
        )

    def check(self, name: str, path: str, source: str) -> Answer:
        file, posed = self._file(path, source), self._posed(name)
        with tempfile.TemporaryDirectory() as folder:
            if not file:
                Path(folder, _NAME).write_bytes(source.encode(errors="replace"))
            (result,) = commands.check(
                file or Path(folder, _NAME),
                problem=posed["request"]["problem"],
                targets=posed["request"]["targets"],
                arguments=posed["flags"],
            )
        return self._answer(result, file, source)

    def evaluate(self, name: str, path: str, source: str, profile: Json | None = None) -> Answer:
        file, options = self._file(path, source), dict(self._posed(name)["request"])
        del options["submission"]
        options["profile"] = options["profile"] or profile
        with self._opening:
            if not (self._pool and self._pool.is_alive):
                self._pool = Pool(self._settings["device"], arguments=self._settings["arguments"])
        result = self._pool.evaluate(
            file or Source(source, _NAME), options.pop("problem"), **options
        )
        return self._answer(result, file, source)


def main() -> None:
    """The argument is a descriptor, from which to read the settings as JSON."""
    try:
        import anyio.to_thread
        from mcp.server import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError
    except ImportError:
        command = f"{sys.executable} -m pip install 'mcp>=2'"
        print(f"kassay: error: serve takes the MCP SDK: {command}", file=sys.stderr)
        sys.exit(2)
    with open(int(sys.argv[1]), "rb") as file:
        settings = json.load(file)
    os.environ["KASSAY"] = settings["executable"]
    judge = _Judge(settings)
    server: Any = MCPServer("kassay", instructions=_INSTRUCTIONS, version=settings["version"])

    async def run(work: Callable[..., _T], *arguments: object) -> _T:
        try:
            return await anyio.to_thread.run_sync(work, *arguments)
        except (KassayError, OSError, ValueError) as error:
            raise ToolError(str(error)) from None

    async def problem(name: str = "") -> str:
        """Returns a problem's source and rules. With no name, it lists several problems."""
        names = judge.names()
        return "\n".join(names) if not name and len(names) > 1 else await run(judge.text, name)

    async def check(problem: str = "", path: str = "", source: str = "") -> Answer:
        """Finds compile errors, unsafe accesses, races and cheating in a second. Nothing runs."""
        return await run(judge.check, problem, path, source)

    async def evaluate(problem: str = "", path: str = "", source: str = "") -> Answer:
        """Checks, builds and runs a submission, and returns its verdict and its speedup."""
        return await run(judge.evaluate, problem, path, source)

    async def profile(problem: str = "", path: str = "", source: str = "") -> Answer:
        """Does what eval does, and says from the hardware's counters what to change for speed."""
        wanted = {"counters": ["full"], "lines": True}
        return await run(judge.evaluate, problem, path, source, wanted)

    tools = {"problem": problem, "check": check, "eval": evaluate, "profile": profile}
    for name, tool in tools.items():
        server.add_tool(tool, name=name)
    server.run()
