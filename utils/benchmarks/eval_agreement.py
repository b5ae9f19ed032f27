"""How `kassay eval --protocol kernelbench` agrees with recorded verdicts. Needs a GPU."""

import argparse
import json
from pathlib import Path

from corpus import draw, side_by_side


def _recorded_as(verdict: str) -> str:
    return "correct" if verdict == "pass" else verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="submissions on the GPU at a time")
    parser.add_argument("--protocol", default="kernelbench")
    parser.add_argument("--save", type=Path, help="write every result here")
    options = parser.parse_args()

    chosen = draw(options.checkout, options.count, options.seed)
    given = f"--protocol={options.protocol}", "--no-timing"
    results = side_by_side(lambda sample: sample.evaluate(*given), chosen, options.jobs)
    served = agreed = 0
    for sample, result in zip(chosen, results, strict=True):
        compilers = {build["compiler"] for build in result["builds"]}
        agrees = _recorded_as(result["verdict"]) == sample.recorded
        served += compilers == {"fast"}
        agreed += agrees
        print(
            f"{sample.name:17} {'+'.join(sorted(compilers)) or 'none':5} {sample.recorded:14}"
            f"{result['verdict']:14}{'' if agrees else 'DIFFERS ' + result['reason'][:150]}"
        )
    print(f"of {len(chosen)}: the fast build served {served}; the recorded verdict for {agreed}")
    if options.save:
        saved = {sample.name: result for sample, result in zip(chosen, results, strict=True)}
        options.save.write_text(json.dumps(saved))


if __name__ == "__main__":
    main()
