"""Judges each operator's baseline against itself, and a wrong version of each.

A wrong version calls the baseline and spoils the outcome: an eighth of each tensor's elements, or
for a view its memory, or for an allocator its shape. `--versions ours` submits our references in
PyTorch, which on a GPU meet cuBLAS, and vLLM if it is installed.
"""

import argparse
import collections
import importlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpus import KASSAY, Json

_OURS = """\
from kassay.operators import loading, mirror

_own = mirror.references(loading.load(PATH)[NAME])
"""
_WRONG = """\
import torch
from torch.utils import _pytree

from kassay.operators import Addresses, loading, mirror

_operator = loading.load(PATH)[NAME]


def _spoil(tensor):
    if behind := Addresses.live.get(id(tensor)):
        return [_spoil(each) for each in behind.tensors]
    dense = tensor.contiguous()
    # Only this part is widened, since a tensor may take a gigabyte.
    first = dense.view(-1)[: (tensor.numel() + 7) // 8]
    wide = first.to(torch.cdouble if tensor.is_complex() else torch.double)
    first.copy_(~first if tensor.dtype is torch.bool else wide / 2 + 3)
    return tensor.copy_(dense)


def _other(leaf):
    if isinstance(leaf, torch.Tensor) and _operator.kind == "view":
        return leaf.clone()
    if isinstance(leaf, torch.Tensor) and _operator.kind == "allocate":
        return leaf.new_empty((2, *leaf.shape))
    if isinstance(leaf, torch.Tensor):
        return _spoil(leaf)
    if isinstance(leaf, bool):
        return not leaf
    return leaf + 1 if isinstance(leaf, int | float | complex) else leaf


def _wrong(overload, right):
    def call(*args, **kwargs):
        result = right(*args, **kwargs)
        given = overload.signature.bind(*args, **kwargs).arguments
        _pytree.tree_map_only(torch.Tensor, _spoil, [given.get(n) for n in overload.writes])
        is_written = any(result is given.get(name) for name in overload.writes)
        return result if is_written else _pytree.tree_map(_other, result)

    return call


_right = mirror.functions(PATH, NAME)
_own = {each.function: _wrong(each, _right[each.function]) for each in _operator.overloads()}
"""


def _bench(run: Path, options: list[str]) -> dict[str, Json]:
    started = time.monotonic()
    command = [KASSAY, "bench", str(run), "--format=json", "--no-upstream", *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not done.stdout:
        raise SystemExit(done.returncode)
    print(f"{run.name}: {time.monotonic() - started:.0f} s")
    return {each["operator"]["name"]: each for each in json.loads(done.stdout)["results"]}


def _tell(results: dict[str, Json], expected: str) -> bool:
    tally = collections.Counter((n.split("::")[0], r["verdict"]) for n, r in results.items())
    cases = [case for each in results.values() for case in each["operator"]["cases"]]
    for (source, verdict), count in sorted(tally.items()):
        print(f"  {source}: {count} {verdict}")
    baselines = collections.Counter(each["operator"]["baseline"] for each in results.values())
    print(f"  baselines: {dict(baselines)}")
    print(f"  cases: {dict(collections.Counter(c['verdict'] or c['skipped'] for c in cases))}")
    others = {name: each for name, each in results.items() if each["verdict"] != expected}
    for name, each in others.items():
        print(f"  {name}: {each['verdict']}: {each['reason']}")
    # The next run may meet a machine's time limit.
    sys.stdout.flush()
    return not others


def _write(run: Path, text: str) -> None:
    resources = Path(KASSAY).resolve().parents[1] / "lib/kassay"
    sys.path.insert(0, str(resources / "python"))
    loading = importlib.import_module("kassay.operators.loading")
    run.mkdir(parents=True, exist_ok=True)
    for source in ("aten", "cublas", "vllm13"):
        path = str(resources / "operators" / source)
        for name, operator in loading.load(path).items():
            functions = sorted({each.function for each in operator.overloads()})
            (run / f"{name}.py").write_text(
                f"PATH, NAME = {path!r}, {name!r}\n{text}"
                + "".join(f"{each} = _own[{each!r}]\n" for each in functions)
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to bench.")
    parser.add_argument("--keep", type=Path, help="a folder for the runs, to go on with later")
    parser.add_argument(
        "--versions", nargs="+", choices=["right", "wrong", "ours"], default=["right", "wrong"]
    )
    arguments, options = parser.parse_known_args()
    options.append("--problems=KernelGenBench")
    holds = True
    with tempfile.TemporaryDirectory() as scratch:
        top = arguments.keep or Path(scratch)
        for version in arguments.versions:
            if version != "right":
                _write(top / version, _WRONG if version == "wrong" else _OURS)
            mode = "--references" if version == "right" else "--policy=lint"
            results = _bench(top / version, [mode, *options])
            holds &= _tell(results, "incorrect" if version == "wrong" else "pass")
    raise SystemExit(not holds)


if __name__ == "__main__":
    main()
