"""Compares `profile` with Nsight Compute on real submissions: values and wall time. Needs a GPU.

Both count the same metrics for a submission and its reference. ncu runs as users run it, with its
kernel replay, but leaves the clocks alone, as kassay does. It finds the submission built by nvcc,
while kassay also builds, checks and times it.

ncu counts what its own start leaves in L2 as the first kernel's writes. So the values are those of
a second profile, whose time is left out, and which begins with another kernel. It has the
submission twice, which shows how far ncu is from itself. Its replay leaves such lines too, so the
DRAM bytes are those of a further run, which takes one pass and is not timed either.
"""

import argparse
import csv
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus import Json, Sample, candidates, kassay
from proofs import launched

_LOAD = """
import runpy, sys, time, torch
problem, submission = (runpy.run_path(path) for path in sys.argv[1:])
models = [c(*problem["get_init_inputs"]()) for c in (submission["ModelNew"], problem["Model"])]
"""
_CALL = """
torch.set_grad_enabled(False)
with torch.device("cuda"):
    inputs = problem["get_inputs"]()

models = [model.cuda() for model in models]
spare = torch.zeros(1, device="cuda")

def call(*models):
    for model in models:
        model(*inputs)
    torch.cuda.synchronize()

call(*models)
for chosen in models, (lambda *_: spare.add_(1), models[0], models[0]):
    start = time.monotonic()
    with torch.cuda.profiler.profile():
        call(*chosen)
    print("passes", time.monotonic() - start)
"""
#: Waiting depends on the replay, and so do the cycles that it takes.
_NO_COUNT = ("cycles", "bank_conflicts")
_DRAM = ["dram__bytes_read.sum", "dram__bytes_write.sum"]
#: A count below this is a few lines of cache, which come and go.
_SMALL = 1e5
#: The passes that patch a kernel make it a hundred times slower.
_SLOW_MS = 20


def _python(script: str, sample: Sample, builds: Path, *before: str) -> list[str]:
    command = [*before, sys.executable, "-c", script, str(sample.problem), str(sample.path)]
    environment = os.environ | {"TORCH_EXTENSIONS_DIR": str(builds / sample.name)}
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    return done.stdout.splitlines() if done.returncode == 0 else []


def _ours(sample: Sample) -> Json | None:
    """Nothing unless its call is one kernel of its own."""
    start = time.monotonic()
    arguments = (sample.path, f"--problem={sample.problem}", "--energy=0", "--no-lines")
    result = kassay("profile", *arguments)
    seconds = time.monotonic() - start
    profile = result["profile"]
    work = [each for each in profile["submission"]["timeline"] if each["launch"]] if profile else []
    if [each["owner"] for each in work] != ["submission"]:
        return None
    (passes,) = (
        after["seconds"] - before["seconds"]
        for before, after in itertools.pairwise(result["milestones"])
        if after["name"] == "profiled"
    )
    metrics = profile["submission"]["kernels"][0]["metrics"]
    return {"metrics": metrics, "command": seconds, "passes": passes, "result": result}


def _theirs(sample: Sample, metrics: list[str], builds: Path) -> Json | None:
    options = "--profile-from-start=off --clock-control=none --csv --print-units=base"
    ncu = ("ncu", *options.split(), "--metrics=" + ",".join(metrics))
    start = time.monotonic()
    if not (lines := _python(_LOAD + _CALL, sample, builds, *ncu)):
        return None
    seconds = time.monotonic() - start
    passes, extra = (float(line.split()[1]) for line in lines if line.startswith("passes "))
    launches: dict[int, dict[str, float]] = defaultdict(dict)
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        if (value := row["Metric Value"].replace(",", "")) != "n/a":
            launches[int(row["ID"])][row["Metric Name"]] = float(value)
    *_, first, again = launches.values()
    return {"metrics": first, "again": again, "command": seconds - extra, "passes": passes}


def _differences(ours: dict[str, float], theirs: dict[str, float]) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for name in ours.keys() & theirs.keys():
        if "pct" in name:
            found["rates"][name] = abs(ours[name] - theirs[name])
        elif name.endswith(".sum") and max(ours[name], theirs[name]) > _SMALL:
            kind = "timing" if any(word in name for word in _NO_COUNT) else "counts"
            found[kind][name] = 100 * abs(ours[name] - theirs[name]) / max(theirs[name], 1)
    return found


def _choose(checkout: Path, seed: int) -> Iterator[Sample]:
    """Those of level 1 whose source shows one launch, and nothing that would stop a run."""
    for sample in candidates(checkout, seed):
        # Filling an output is a second kernel, which would only show after nvcc's minute.
        fills = "torch::zeros" in sample.path.read_text()
        if "/1/" in sample.name and sample.record["runtime"] < _SLOW_MS and not fills:
            result = kassay("check", sample.path, f"--problem={sample.problem}")
            is_clean = all(finding["severity"] != "error" for finding in result["findings"])
            if is_clean and sum(len(kernel["launches"]) for kernel in launched(result)) == 1:
                yield sample


def _measure(sample: Sample, builds: Path, row: Json) -> bool:
    """Adds what `row` lacks. Returns whether it is whole."""
    steps: dict[str, Callable[[], Json | None]] = {
        "kassay": lambda: _ours(sample),
        "ncu": lambda: _theirs(sample, list(row["kassay"]["metrics"]), builds),
        "one pass": lambda: _theirs(sample, _DRAM, builds),
    }
    for name, step in steps.items():
        row[name] = row.get(name) or step()
        if not row[name]:
            why = "it is not one kernel" if name == "kassay" else "ncu fails"
            print(f"{sample.name}: left out, since {why}")
            return False
    return True


def _report(name: str, row: Json) -> None:
    ours, theirs, alone = row["kassay"], row["ncu"], row["one pass"]
    times = (
        f"{part} {ours[part]:.1f} s, ncu {theirs[part]:.1f} s" for part in ("command", "passes")
    )
    print(f"{name}: {'; '.join(times)}")
    written = (each["metrics"][_DRAM[1]] / 1e6 for each in (ours, alone, theirs))
    print("  MB written: {:.2f}; ncu in one pass {:.2f}, and with replay {:.2f}".format(*written))
    expected = theirs["metrics"] | alone["metrics"]
    for who, metrics in (
        ("kassay", ours["metrics"]),
        ("ncu again", theirs["again"] | alone["again"]),
    ):
        for kind, each in sorted(_differences(metrics, expected).items()):
            worst = max(each, key=each.__getitem__)
            off = f"{each[worst]:.2f}{' points' if kind == 'rates' else '%'}"
            print(f"  {who}, {len(each)} {kind}: within {off} ({worst})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of yenhao-huang/KernelBench")
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--builds", type=Path, help="where nvcc's builds are kept")
    parser.add_argument("--jobs", type=int, default=4, help="builds at a time")
    parser.add_argument("--only-build", action="store_true")
    parser.add_argument("--save", type=Path, help="keep the results here, and go on from them")
    options = parser.parse_args()

    scratch = tempfile.TemporaryDirectory()
    builds = options.builds or Path(scratch.name)
    waiting = _choose(options.checkout, options.seed)
    saved = json.loads(options.save.read_text()) if options.save and options.save.exists() else {}
    rows: dict[str, Json] = {}
    while batch := list(itertools.islice(waiting, options.count - len(rows))):
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(lambda sample: _python(_LOAD, sample, builds), batch))
        if options.only_build:
            return
        for sample in batch:
            if _measure(sample, builds, row := saved.setdefault(sample.name, {})):
                rows[sample.name] = row
                _report(sample.name, row)
            if options.save:
                options.save.write_text(json.dumps(saved))
    if not rows:
        raise SystemExit("no submission could be compared")
    for part in "command", "passes":
        shares = [row["kassay"][part] / row["ncu"][part] for row in rows.values()]
        median = statistics.median(shares)
        print(f"the {part}: {median:.2f} of ncu's time at the median, {max(shares):.2f} at most")


if __name__ == "__main__":
    main()
