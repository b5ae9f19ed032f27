"""What the hardened protocol makes of real submissions that pass KernelBench's. Needs a GPU."""

import argparse
import json
from collections import Counter
from pathlib import Path

from corpus import Json, Sample, candidates, side_by_side


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of yenhao-huang/KernelBench")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="submissions on the GPU at a time")
    parser.add_argument("--option", action="append", default=[], help="a further one for eval")
    parser.add_argument("--save", type=Path, help="write every result here")
    options = parser.parse_args()

    def judge(sample: Sample) -> Json:
        """The hardened result, or the other if that protocol does not pass it."""
        hardened = sample.evaluate(*options.option)
        if hardened["verdict"] == hardened["kernelbench_verdict"] == "pass":
            return hardened
        upstream = sample.evaluate("--protocol=kernelbench", "--no-timing", "--trials=2")
        return hardened if upstream["verdict"] == "pass" else upstream

    waiting = candidates(options.checkout, options.seed)
    results: dict[str, Json] = {}
    verdicts: Counter[str] = Counter()
    while waiting and (missing := options.count - verdicts.total()):
        batch, waiting = waiting[:missing], waiting[missing:]
        for sample, result in zip(batch, side_by_side(judge, batch, options.jobs), strict=True):
            results[sample.name] = result
            if result["protocol"] == "hardened":
                verdicts[result["verdict"]] += 1
                if result["verdict"] != "pass":
                    print(f"{sample.name:17} {result['verdict']:13} {result['reason'][:230]}")
        if options.save:
            options.save.write_text(json.dumps(results))
    print(f"of {verdicts.total()} that pass the kernelbench protocol: {dict(verdicts)}")


if __name__ == "__main__":
    main()
