"""How `kassay eval --device cpu --protocol kernelbench` agrees with verdicts recorded on a GPU.

The sample is of levels 1 and 2, and half of it is recorded correct. A recorded mismatch under 1e-2
is left out: it may be no more than TF32 in the reference.
"""

import argparse
import json
import random
import statistics
import time
from collections import Counter
from pathlib import Path

from corpus import Json, Sample, samples, task_of


def _is_usable(sample: Sample) -> bool:
    differences = sample.record.get("metadata", {}).get("max_difference", ["inf"])
    is_close = sample.recorded == "incorrect" and all(float(each) < 1e-2 for each in differences)
    return task_of(sample.path)[0] != "3" and not is_close


def _draw(checkout: Path, count: int, seed: int) -> list[Sample]:
    usable = [sample for sample in samples(checkout) if _is_usable(sample)]
    generator = random.Random(seed)
    halves = []
    for kinds in (("correct",), ("incorrect", "runtime_error")):
        kind = [sample for sample in usable if sample.recorded in kinds]
        halves.append(generator.sample(kind, len(kind))[: count // 2])
    return [sample for pair in zip(*halves, strict=True) for sample in pair]


def _evaluate(sample: Sample) -> Json:
    start = time.monotonic()
    result = sample.evaluate("--device=cpu", "--protocol=kernelbench")
    result["seconds"] = time.monotonic() - start
    return result


def _outcome(sample: Sample, result: Json) -> str:
    if result["verdict"] == "inconclusive":
        return "inconclusive"
    return (
        "agrees" if (result["verdict"] == "pass") == (sample.recorded == "correct") else "DIFFERS"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of yenhao-huang/KernelBench")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", type=Path, help="write every result here")
    options = parser.parse_args()

    results: dict[str, Json] = {}
    outcomes: Counter[str] = Counter()
    for sample in _draw(options.checkout, options.count, options.seed):
        result = results[sample.name] = _evaluate(sample)
        outcome = _outcome(sample, result)
        outcomes[outcome] += 1
        print(
            f"{sample.name:17}{sample.recorded:14}{result['verdict']:14}{outcome:13}"
            f"{result['seconds']:5.1f} s  {result['reason'][:200]!r}",
            flush=True,
        )
        if options.save:
            options.save.write_text(json.dumps(results))
    judged = outcomes.total() - outcomes["inconclusive"]
    seconds = sorted(result["seconds"] for result in results.values())
    print(f"{judged} of {outcomes.total()} get a verdict, and {outcomes['agrees']} of those agree")
    print(f"median {statistics.median(seconds):.1f} s, and at most {seconds[-1]:.1f} s")


if __name__ == "__main__":
    main()
