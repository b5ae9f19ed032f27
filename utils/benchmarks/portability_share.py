"""The share of real submissions that is portable to each target, as a table."""

import argparse
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from corpus import kassay, problem_of, samples

_STATES = ("fine", "needs-changes", "will-not-build", "silently-wrong", "unknown")


def _submissions(checkout: Path) -> Iterator[tuple[Path, Path]]:
    triton = sorted(checkout.glob("runs/level_2_backend_triton*/*_kernel.py"))
    for path in triton:
        yield path, problem_of(path, checkout)
    if not triton:
        yield from ((s.path, s.problem) for s in samples(checkout) if s.recorded == "correct")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "checkout",
        type=Path,
        help="of yenhao-huang/KernelBench, for its correct CUDA; or of hzeng2000's, for its Triton",
    )
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    reasons: Counter[tuple[str, str]] = Counter()
    seconds = []
    for path, problem in _submissions(parser.parse_args().checkout):
        start = time.monotonic()
        options = (f"--problem={problem}", "--target=all", "--checks=-*,portability-*")
        result = kassay("check", path, *options)
        if not result["targets"] or not any(k["launches"] for k in result["kernels"]):
            continue
        seconds.append(time.monotonic() - start)
        for cell in result["targets"]:
            tally[cell["target"]][cell["status"]] += 1
            if cell["reason"]:
                reasons[cell["target"], cell["reason"]["message"][:90]] += 1
    for (target, reason), count in sorted(reasons.items()):
        print(f"{target}: {count}: {reason}")
    print("| Target |", " | ".join(_STATES), "|")
    for target, counts in tally.items():
        print(f"| {target} |", " | ".join(str(counts[state]) for state in _STATES), "|")
    print(f"{len(seconds)} launch a kernel")
    print(f"median {statistics.median(seconds):.2f} s, and at most {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
