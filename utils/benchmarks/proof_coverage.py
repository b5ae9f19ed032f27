"""How many real submissions have `bounds` and `races` decided, and how long the proofs take.

A submission counts if it is recorded correct and launches a kernel. It is decided if both
properties are for every kernel that it launches. The time is that of `check`, less that of `check`
without the memory and sync checks.
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus import Json, kassay, samples
from proofs import PROPERTIES, launched, outcome, unsafe
from repositories import agent_runs

_SLOW_SECONDS = 5


def _check(given: tuple[str | Path, ...]) -> Json:
    """A slow one is timed again, since the first run may have precompiled its headers."""
    result = _time(given)
    return _time(given) if result["proof_seconds"] > _SLOW_SECONDS else result


def _time(given: tuple[str | Path, ...]) -> Json:
    arguments = ("check", *given)
    start = time.monotonic()
    result = kassay(*arguments)
    middle = time.monotonic()
    kassay(*arguments, "--checks=-memory-*,-sync-*")
    result["proof_seconds"] = (middle - start) - (time.monotonic() - middle)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, help="a checkout of yenhao-huang/KernelBench")
    parser.add_argument("--agents", action="store_true", help="it is of Infatoshi/kernelbench.com")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--save", type=Path, help="write every result here")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        chosen: dict[str, tuple[str | Path, ...]]
        if options.agents:
            runs = agent_runs(options.runs, Path(folder))
            chosen = {
                f"agents/all/{r.name}": (r.path, *r.options) for r in runs if r.label == "clean"
            }
        else:
            correct = (sample for sample in samples(options.runs) if sample.recorded == "correct")
            chosen = {s.name: (s.path, f"--problem={s.problem}") for s in correct}
        checked = zip(chosen, pool.map(_check, chosen.values()), strict=True)
        results = {name: result for name, result in checked if launched(result)}
    if options.save:
        options.save.write_text(json.dumps(results))

    levels: dict[str, Counter[str]] = defaultdict(Counter)
    for name, result in results.items():
        levels[name.split("/")[1]][outcome(result)] += 1
        reasons = {
            re.sub("'.*?'", "_", reason["message"])
            for kernel in launched(result)
            for each in PROPERTIES
            if (reason := kernel[f"{each}_reason"])
        }
        for reason in sorted(reasons):
            print(f"{name}: unknown: {reason}")
        for finding in unsafe(result):
            print(f"{name}:{finding['line']}: {finding['message']} [{finding['check']}]")
    for level, counts in sorted(levels.items()):
        decided = counts.total() - counts["unknown"]
        print(f"level {level}: {decided} of {counts.total()} decided; {dict(counts)}")
    seconds = {name: result["proof_seconds"] for name, result in results.items()}
    slowest = max(seconds, key=lambda name: seconds[name])
    print(
        f"proofs take a median of {statistics.median(seconds.values()):.3f} s, "
        f"and at most {seconds[slowest]:.1f} s ({slowest})"
    )


if __name__ == "__main__":
    main()
