"""Finds the executable, and runs `check` through it."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from kassay.given import Source, SourceFiles
from kassay.results import Result

PathLike = str | os.PathLike[str]


class KassayError(Exception):
    """Wrong usage, a device that is not there, or a fault of kassay's. Never a verdict."""


def executable() -> str:
    """$KASSAY, or else the one that this package came with, or else the one on PATH."""
    # The package lies somewhere beneath the prefix, in a build as in a virtual environment.
    prefixes = [each for each in Path(__file__).resolve().parents if (each / "lib/kassay").is_dir()]
    own = str(prefixes[0] / "bin/kassay") if prefixes else "kassay"
    found = shutil.which(os.environ.get("KASSAY") or own)
    if not found:
        raise KassayError("cannot find the kassay executable; $KASSAY can name it")
    return os.path.realpath(found)


def flags(**options: object) -> list[str]:
    """A list repeats its option, and None, False and an empty list leave it out."""
    made = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            made.append(flag)
        elif isinstance(value, list | tuple):
            made += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            made.append(f"{flag}={value}")
    return made


def assignments(values: Mapping[str, object] | Iterable[str]) -> list[str]:
    if isinstance(values, Mapping):
        return [f"{name}={value!r}" for name, value in values.items()]
    return list(values)


def check(
    *paths: PathLike | Source,
    problem: PathLike | Source | None = None,
    set: Mapping[str, object] | None = None,
    policy: str | None = None,
    checks: str | None = None,
    entry: str | None = None,
    targets: list[str] | None = None,
    arguments: Iterable[str] = (),
) -> list[Result]:
    """Analyses files and folders, and runs nothing. There is a result for each file."""
    files = SourceFiles()
    try:
        options = flags(
            problem=problem and files.path(problem, "problem"),
            set=assignments(set or {}),
            policy=policy,
            checks=checks,
            entry=entry,
            target=targets,
        )
        names = [files.path(path, "submission") for path in paths]
        # Or a name could pass for an option.
        names = [f"./{name}" if name.startswith("-") else name for name in names]
        command = [executable(), "check", "--format=json", *options, *arguments, *names]
        done = subprocess.run(command, capture_output=True, check=False)
    finally:
        files.remove()
    if not done.stdout:
        raise KassayError(done.stderr.decode(errors="replace").strip())
    report = files.rename(json.loads(done.stdout))
    return [Result.from_json(each) for each in report["results"]]
