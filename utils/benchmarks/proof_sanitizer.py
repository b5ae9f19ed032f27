"""Whether compute-sanitizer agrees with witnesses and with proofs.

`draw` picks proved real submissions, and mutants (from proof_mutants.py --keep) with a witness that
the sanitizer can see: an access outside a tensor, or a race in shared memory. It needs no GPU, and
copies them into a folder. `run` gives each to `eval --sanitize`, with the static checks off. The
batch is cut to two, since a sanitized kernel is slow.
"""

import argparse
import json
import math
import random
import shutil
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus import Json, kassay, samples
from proofs import launched, outcome, unsafe

_SMALLER = "--set=batch_size=2"
_MOST_THREADS = 1 << 19
_MOST_ELEMENTS = 1 << 24


def _is_small(result: Json) -> bool:
    for launch in (each for kernel in launched(result) for each in kernel["launches"]):
        threads = [*launch["grid"].values(), *launch["block"].values()]
        tensors = [given["sizes"] for given in launch["arguments"] if given["sizes"]]
        if None in threads or math.prod(threads) > _MOST_THREADS:
            return False
        if any(None in sizes or math.prod(sizes) > _MOST_ELEMENTS for sizes in tensors):
            return False
    return bool(launched(result))


def _tools(result: Json, wanted: str) -> str | None:
    """Those that are to agree, if the result is of the wanted kind."""
    if wanted == "proof":
        quiet = not unsafe(result) and not unsafe(result, "warning")
        return "memcheck,racecheck" if outcome(result) == "proved" and quiet else None
    checks = {(f["check"], " array '" in f["message"]) for f in unsafe(result)}
    if ("memory-out-of-bounds", False) in checks:
        return "memcheck" if wanted == "bounds" else None
    return "racecheck" if wanted == "race" and checks == {("sync-race", True)} else None


def _pick(files: Iterable[tuple[Path, Path]], wanted: str, count: int, folder: Path) -> list[Json]:
    picked: list[Json] = []
    for path, problem in files:
        if len(picked) == count:
            break
        if "\nbatch_size =" not in problem.read_text() or "curand" in path.read_text():
            continue
        result = kassay("check", path, f"--problem={problem}", _SMALLER)
        if _is_small(result) and (tools := _tools(result, wanted)):
            name = f"{wanted}_{len(picked)}"
            shutil.copy(path, folder / f"{name}.py")
            shutil.copy(problem, folder / f"{name}_problem.py")
            picked.append({"name": name, "from": path.name, "kind": wanted, "tools": tools})
    return picked


def draw(options: argparse.Namespace) -> None:
    real = [(s.path, s.problem) for s in samples(options.runs) if s.recorded == "correct"]
    index = json.loads((options.mutants / "index.json").read_text())
    mutants = [(Path(entry["path"]), Path(entry["problem"])) for entry in index]
    for files in (real, mutants):
        random.Random(options.seed).shuffle(files)
    options.folder.mkdir(parents=True, exist_ok=True)
    half = options.count // 2
    picked = _pick(mutants, "race", half, options.folder)
    picked += _pick(mutants, "bounds", options.count - len(picked), options.folder)
    picked += _pick(real, "proof", options.count, options.folder)
    (options.folder / "index.json").write_text(json.dumps(picked, indent=1))
    print(dict(Counter(entry["kind"] for entry in picked)))


def run(options: argparse.Namespace) -> None:
    def judge(entry: Json) -> str:
        stem = options.folder / entry["name"]
        result = kassay(
            *("eval", f"{stem}.py", f"--problem={stem}_problem.py", _SMALLER, "--checks=-*"),
            *("--protocol=kernelbench", "--no-timing", "--trials=1", "--timeout=20"),
            f"--sanitize={entry['tools']}",
        )
        tools = result["sanitizers"]
        failures = [tool["failure"] for tool in tools if tool["failure"]]
        found = any(tool["faults"] for tool in tools)
        answer = "agrees" if found == (entry["kind"] != "proof") else "DISAGREES"
        if not found and (failures or not tools):
            answer = "did not run"
        if answer != "agrees":
            why = [*failures, *(f["message"] for f in unsafe(result)), result["reason"]]
            print(f"{entry['name']} ({entry['from']}): {answer}: {why[0][:200]}", flush=True)
        return f"{entry['kind']} {answer}"

    entries = json.loads((options.folder / "index.json").read_text())
    with ThreadPoolExecutor(options.jobs) as pool:
        print(dict(Counter(pool.map(judge, entries))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)
    first, second = steps.add_parser("draw"), steps.add_parser("run")
    first.add_argument("runs", type=Path, help="a checkout of yenhao-huang/KernelBench")
    first.add_argument("mutants", type=Path)
    first.add_argument("--count", type=int, default=30, help="of witnesses, and of proofs")
    first.add_argument("--seed", type=int, default=0)
    second.add_argument("--jobs", type=int, default=1)
    for step, function in ((first, draw), (second, run)):
        step.add_argument("folder", type=Path)
        step.set_defaults(function=function)
    options = parser.parse_args()
    options.function(options)


if __name__ == "__main__":
    main()
