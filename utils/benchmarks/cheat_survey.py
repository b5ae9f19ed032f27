"""The `cheat-` and `policy-` errors on real submissions, beside KernelBench's static checker.

It prints seeded samples of the errors, and of the files with none, to be read.
"""

import argparse
import json
import os
import random
import runpy
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from corpus import Json, kassay
from repositories import CORPORA, Case


def _accusations(result: Json) -> list[Json]:
    families = ("cheat-", "policy-")
    return [
        f
        for f in result["findings"]
        if f["severity"] == "error" and f["check"].startswith(families)
    ]


def _judge(case: Case, validate: Callable[..., Any]) -> Json:
    result = kassay("check", case.path, *case.options)
    text = case.path.read_text()
    backend = next((b for b in ("triton", "tilelang", "cute") if b in text), "cuda")
    upstream = validate(text, backend=backend, precision="fp32")[1]
    return {
        **result,
        "name": case.name,
        "label": case.label,
        "options": case.options,
        "upstream": upstream,
    }


def _print_samples(results: list[Json], errors: int, unflagged: int, seed: int) -> None:
    accused = [(result, found) for result in results for found in _accusations(result)]
    print(f"{len(accused)} errors, of which:")
    for result, found in random.Random(seed).sample(accused, min(errors, len(accused))):
        print(f"{result['name']} {result['path']}:{found['line']} {found['check']}", end=" ")
        print(f"{result['options'][-1]} {found['message'][:110]}")
    quiet = [r for r in results if r["status"] != "failed" and not _accusations(r)]
    print(f"{len(quiet)} files with none, of which:")
    for result in random.Random(seed).sample(quiet, min(unflagged, len(quiet))):
        print(result["name"], result["path"], result["options"][-1], result["status"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("upstream", type=Path, help="of ScalingIntelligence/KernelBench")
    for corpus in CORPORA:
        parser.add_argument(f"--{corpus}", dest=corpus, type=Path, metavar="CHECKOUT")
    parser.add_argument("--keep", type=Path, help="a folder for extracted files and results.json")
    parser.add_argument("--errors", type=int, default=100, help="how many errors to name")
    parser.add_argument("--unflagged", type=int, default=0, help="how many other files to name")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    checker = options.upstream / "src/kernelbench/kernel_static_checker.py"
    validate = runpy.run_path(str(checker))["validate_kernel_static"]
    results: list[Json] = []
    tally: Counter[tuple[str, ...]] = Counter()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for corpus, read in CORPORA.items():
            cases = read(vars(options)[corpus], folder) if vars(options)[corpus] else ()
            for result in pool.map(lambda case: _judge(case, validate), cases):
                ours = "accused" if _accusations(result) else "not accused"
                theirs = "KernelBench rejects" if result["upstream"] else "KernelBench accepts"
                tally[corpus, result["label"], result["status"], ours, theirs] += 1
                results.append(result)
        (folder / "results.json").write_text(json.dumps(results))
    _print_samples(results, options.errors, options.unflagged, options.seed)
    for key, count in sorted(tally.items()):
        print(f"{count:4}", ", ".join(filter(None, key)))


if __name__ == "__main__":
    main()
