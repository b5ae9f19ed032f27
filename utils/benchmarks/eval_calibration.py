"""Judges references against themselves, and compares their DRAM bytes with ncu's. Needs a GPU."""

import argparse
import csv
import subprocess
import sys
from pathlib import Path

from corpus import kassay

# One warm call of the reference, with nothing of its own in the L2 cache.
_ONE_CALL = """
import runpy, sys, torch
problem = runpy.run_path(sys.argv[1])
torch.set_grad_enabled(False)
model = problem["Model"](*problem["get_init_inputs"]()).cuda()
with torch.device("cuda"):
    inputs = problem["get_inputs"]()
    model(*inputs)
    torch.ones(1 << 26).sum()
torch.cuda.synchronize()
with torch.cuda.profiler.profile():
    model(*inputs)
    torch.cuda.synchronize()
"""


def _ncu_bytes(problem: Path) -> float:
    options = "--profile-from-start=off --cache-control=none --clock-control=none --csv"
    metrics = "--print-units=base --metrics=dram__bytes_read.sum,dram__bytes_write.sum"
    command = ["ncu", *options.split(), *metrics.split(), sys.executable, "-c", _ONE_CALL]
    printed = subprocess.run([*command, problem], capture_output=True, text=True, check=True).stdout
    rows = csv.DictReader(line for line in printed.splitlines() if line.startswith('"'))
    return sum(float(row["Metric Value"].replace(",", "")) for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path, nargs="+")
    parser.add_argument("--ncu", action="store_true", help="compare DRAM bytes too")
    options = parser.parse_args()

    for problem in options.problems:
        result = kassay("eval", problem, f"--problem={problem}", "--policy=lint")
        line = f"{problem.stem[:36]:37}"
        if result["verdict"] != "pass":
            print(line, result["verdict"], result["reason"])
            continue
        timing, counters = result["timing"], result["counters"]
        line += "{value:.4f} ({low:.4f} to {high:.4f})".format(**timing["speedup"])
        line += f" at {timing['reference']['time_ms']['value']:.3f} ms, {timing['samples']} calls"
        if counters["unavailable"]:
            line += f"; {counters['unavailable']}"
        elif options.ncu:
            ours = counters["dram_read_bytes"] + counters["dram_write_bytes"]
            theirs = _ncu_bytes(problem)
            line += f"; DRAM {ours / 1e6:.1f} MB, ncu {theirs / 1e6:.1f} ({ours / theirs - 1:+.1%})"
        print(line, flush=True)


if __name__ == "__main__":
    main()
