"""How well repeated runs of `kassay eval` agree on real submissions. Needs a GPU."""

import argparse
import statistics
from pathlib import Path

from corpus import candidates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of yenhao-huang/KernelBench")
    parser.add_argument("--count", type=int, default=4)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    for sample in candidates(options.checkout, options.seed)[: options.count]:
        results = [sample.evaluate("--no-counters") for _ in range(options.runs)]
        if failed := [result for result in results if result["verdict"] != "pass"]:
            print(f"{sample.name:17} {len(failed)} do not pass: {failed[0]['reason'][:100]}")
            continue
        speedups = [result["speedup"] for result in results]
        middle = statistics.median(speedups)
        furthest = max(abs(speedup / middle - 1) for speedup in speedups)
        listed = " ".join(f"{speedup:.4f}" for speedup in speedups)
        print(f"{sample.name:17} {listed}: within {furthest:.1%} of their median", flush=True)


if __name__ == "__main__":
    main()
