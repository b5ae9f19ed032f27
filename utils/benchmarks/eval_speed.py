"""`kassay eval` beside KernelBench's evaluator: wall time and the times that each measures."""

import argparse
import importlib.util
import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus import SLOW_MS, Json, Sample, cold_cache, doctor, draw, kassay


def _theirs(sample: Sample, checkout: Path, folder: Path) -> Json:
    output = folder / sample.name.replace("/", "-")
    script = Path(__file__).with_name("run_kernelbench.py")
    arguments = [script, checkout, sample.problem, sample.path, folder / "lock", output]
    start = time.monotonic()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    if not output.exists():
        raise RuntimeError(f"KernelBench failed on {sample.name}: {done.stderr[-2000:]}")
    result: Json = json.loads(output.read_text())
    return {**result, "wall": time.monotonic() - start - result["waited"]}


def _ours(sample: Sample, cache: Path, protocol: str) -> Json:
    with cold_cache(cache) as environment:
        arguments = (sample.path, f"--problem={sample.problem}", f"--protocol={protocol}")
        start = time.monotonic()
        result = kassay("eval", *arguments, env=environment)
        return {**result, "wall": time.monotonic() - start}


def _report(name: str, row: Json) -> None:
    theirs, same, hardened = row["theirs"], row["kernelbench"], row["hardened"]
    line = f"{name:17} wall {theirs['wall']:6.1f} {same['wall']:5.1f} {hardened['wall']:5.1f} s"
    if not (theirs["correct"] and same["timing"]):
        print(f"{line}  correct for KernelBench: {theirs['correct']}; for us: {same['verdict']}")
        return
    for model, key in (("submission", "time_ms"), ("reference", "reference_ms")):
        ours = same["timing"][model]["time_ms"]["value"]
        line += f"  {model} {theirs[key]:.4g} {ours:.4g} ms ({ours / theirs[key] - 1:+.1%})"
    print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of yenhao-huang/KernelBench")
    parser.add_argument("upstream", type=Path, help="of ScalingIntelligence/KernelBench")
    parser.add_argument("--count", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=4, help="of KernelBench's at a time")
    parser.add_argument("--save", type=Path, help="write every result here")
    options = parser.parse_args()

    if not importlib.util.find_spec("pydantic"):
        raise SystemExit("KernelBench's evaluator needs pydantic")
    cache = Path(doctor("--precompile")["cache"])
    protocols = ("kernelbench", "hardened")
    # The first of eval_agreement.py's that pass here, and so get timed.
    chosen: list[Sample] = []
    rows: dict[str, Json] = {}
    for sample in draw(options.checkout, 40, options.seed):
        if len(chosen) < options.count and 0 < sample.record["runtime"] < SLOW_MS:
            row = {protocol: _ours(sample, cache, protocol) for protocol in protocols}
            if row["kernelbench"]["verdict"] == "pass":
                chosen.append(sample)
                rows[sample.name] = row
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        baselines = pool.map(lambda s: _theirs(s, options.upstream, Path(folder)), chosen)
        print("KernelBench's evaluator, then --protocol kernelbench, then the default")
        for (name, row), baseline in zip(rows.items(), baselines, strict=True):
            row["theirs"] = baseline
            _report(name, row)
            if options.save:
                options.save.write_text(json.dumps(rows))

    def median(who: str) -> float:
        return statistics.median(float(row[who]["wall"]) for row in rows.values())

    for protocol in protocols:
        ours, theirs = median(protocol), median("theirs")
        print(f"median, {protocol}: {ours:.2f} s for {theirs:.1f} s, {theirs / ours:.1f}x shorter")


if __name__ == "__main__":
    main()
