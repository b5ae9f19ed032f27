"""Whether `kassay check` derives the sizes that torch gives to the outputs of problems.

Each problem becomes a submission that hands its output to a kernel. torch runs it on tensors that
have sizes and no memory.
"""

import argparse
import runpy
import sys
import tempfile
from collections import Counter
from pathlib import Path

import torch
from corpus import kassay

_PROBE = """
import triton

@triton.jit
def probe(y):
    return

class ModelNew(Model):
    def forward(self, *inputs):
        y = super().forward(*inputs)
        probe[(1,)](y)
        return y
"""


def _true_sizes(problem: Path) -> list[int] | None:
    try:
        with torch.device("meta"), torch.no_grad():
            names = runpy.run_path(str(problem))
            return list(names["Model"](*names["get_init_inputs"]())(*names["get_inputs"]()).shape)
    except (RuntimeError, AttributeError, ImportError):
        return None


def _derived_sizes(problem: Path, submission: Path) -> list[int | None] | None:
    submission.write_text(problem.read_text() + _PROBE)
    result = kassay("check", submission, f"--problem={problem}", "--checks=-*")
    launches = [launch for kernel in result["kernels"] for launch in kernel["launches"]]
    return launches[0]["arguments"][0]["sizes"] if len(launches) == 1 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="of problems")
    parser.add_argument("--verbose", action="store_true", help="name the unknown ones too")
    options = parser.parse_args()

    wrong = 0
    for folder in options.folders:
        counts: Counter[str] = Counter()
        for problem in sorted(folder.glob("*.py")):
            with tempfile.TemporaryDirectory() as scratch:
                true = _true_sizes(problem)
                derived = _derived_sizes(problem, Path(scratch) / "submission.py")
            if true is None:
                kind = "not run"
            elif derived == true:
                kind = "right"
            elif derived is None or (
                len(derived) == len(true)
                and all(size in (None, wanted) for size, wanted in zip(derived, true, strict=True))
            ):
                kind = "unknown"
            else:
                kind = "wrong"
            counts[kind] += 1
            if kind == "wrong" or (options.verbose and kind == "unknown"):
                print(f"{problem.name}: {kind}: {derived} for {true}")
        wrong += counts["wrong"]
        print(f"{folder.name}: {', '.join(f'{n} {kind}' for kind, n in sorted(counts.items()))}")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
