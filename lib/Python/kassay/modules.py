"""Runs a problem's or a submission's file."""

import importlib.machinery
import io
import linecache
import os
import sys
import types
from typing import Any

from kassay import failures, sources


def _prefer_own_kernels(folder: str) -> None:
    """What is installed comes first, but transformers brings a package with this common name."""
    own = importlib.machinery.PathFinder.find_spec("kernels", [folder])
    if own and own.origin:
        for name in [name for name in sys.modules if name.partition(".")[0] == "kernels"]:
            del sys.modules[name]
        finder = types.SimpleNamespace(find_spec=lambda name, *_: own if name == own.name else None)
        sys.meta_path.insert(0, finder)


def publish(path: str, text: str) -> None:
    """Triton reads a kernel's source back, and is to find this."""
    # splitlines() would also end a line at a form feed or U+2028, which Python does not.
    linecache.cache[path] = (len(text), None, io.StringIO(text).readlines(), path)


def execute(
    path: str,
    module: types.ModuleType,
    overrides: list[str],
    problem: str | None = None,
    text: str | None = None,
) -> None:
    """With `problem`, it is a submission, and the overrides are that file's.

    `text` stands in for what the file holds.
    """
    failures.user_files.add(path)
    text = text or sources.read_text(path)
    publish(path, text)
    module.__file__ = path
    sys.modules[module.__name__] = module
    sys.path.append(os.path.dirname(path))
    if problem:
        _prefer_own_kernels(os.path.dirname(path))
    tree = sources.parse(text, path, [] if problem else overrides)
    if problem and overrides:
        sources.follow(tree, sources.parse(sources.read_text(problem), problem, []), overrides)
    exec(compile(tree, path, "exec", dont_inherit=True), vars(module))


def definition(module: types.ModuleType, name: str) -> Any:
    if name not in vars(module):
        raise failures.BuildError(f"{module.__file__} does not define '{name}'")
    return vars(module)[name]
