"""Times `bench` on a whole run, and beside KernelBench's batch script on a part. Needs a GPU.

Neither has built any of the submissions before, and KernelBench builds them in parallel first.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from corpus import KASSAY, cold_cache, doctor
from upstream import run_script


def _ours(options: argparse.Namespace, output: Path, *more: str) -> tuple[float, float]:
    """The time, and the share of it in which the GPU ran a kernel."""
    command = [KASSAY, "bench", str(options.run), f"--problems={options.upstream}", "--device=cuda"]
    sample = "nvidia-smi --id=0 --query-gpu=utilization.gpu --format=csv,noheader,nounits -lms 500"
    with (
        cold_cache(Path(doctor("--precompile")["cache"])) as environment,
        subprocess.Popen(sample.split(), stdout=subprocess.PIPE, text=True) as sampler,
    ):
        start = time.monotonic()
        done = subprocess.run(
            [*command, f"--output={output}", *more], env=environment, capture_output=True
        )
        seconds = time.monotonic() - start
        sampler.terminate()
        percents = [int(each) for each in sampler.communicate()[0].split() if each.isdigit()]
    if done.returncode not in (0, 1):
        print(f"bench ended with {done.returncode}: {done.stderr[-2000:].decode(errors='replace')}")
    # Status 2 is also for a fault of kassay's on one sample.
    if done.returncode < 0 or not done.stdout:
        raise SystemExit(1)
    print(done.stdout.decode(), end="")
    return seconds, statistics.mean(percents or [math.nan]) / 100


def _theirs(options: argparse.Namespace, folder: Path, ours: float) -> tuple[float, bool]:
    """The time, and whether that was enough."""
    shutil.copytree(options.run, folder / "run", ignore=shutil.ignore_patterns("*.json"))
    start = time.monotonic()
    has_ended = run_script(
        options.upstream,
        "eval_from_generations.py",
        folder / "kernelbench.log",
        options.limit and options.limit * ours,
        run_name="run",
        runs_dir=folder,
        level=options.level,
        dataset_src="local",
        subset="({},{})".format(*options.subset.split("-")),
        gpu_arch=f"['{options.arch}']",
        build_cache=True,
        num_cpu_workers=os.cpu_count(),
        kernel_eval_build_dir=folder / "builds",
    )
    seconds = time.monotonic() - start
    results = folder / "run/eval_results.json"
    records = json.loads(results.read_text()) if results.exists() else {}
    print("KernelBench, judged:", *records)
    for key in "compiled", "correctness":
        print(f"KernelBench, {key}:", *(name for name, (each,) in records.items() if each[key]))
    return seconds, has_ended


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to bench.")
    parser.add_argument("upstream", type=Path, help="a checkout of ScalingIntelligence/KernelBench")
    parser.add_argument("run", type=Path, help="of one level, with one sample a problem")
    parser.add_argument("--level", type=int, default=2)
    parser.add_argument("--subset", default="1-16", help="the problems for the comparison")
    parser.add_argument("--limit", type=float, help="stop KernelBench at this many times our time")
    parser.add_argument("--arch", default="Hopper")
    parser.add_argument("--keep", type=Path, help="a new folder for the results")
    options, more = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=not options.keep)
        seconds, busy = _ours(options, folder / "whole", *more)
        print(f"the whole run: {seconds:.0f} s, with the GPU busy for {busy:.0%}", flush=True)
        ours, _ = _ours(options, folder / "part", f"--only={options.subset}", *more)
        print(f"problems {options.subset}: {ours:.1f} s", flush=True)
        theirs, has_ended = _theirs(options, folder, ours)
    over = "" if has_ended else "over "
    print(f"KernelBench: {over}{theirs:.1f} s, {over}{theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main()
