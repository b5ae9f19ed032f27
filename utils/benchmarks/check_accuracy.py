"""How `kassay check` agrees with the recorded builds of real submissions."""

import argparse
import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus import Json, Sample, kassay, samples


def _has_build_error(result: Json) -> bool:
    return any(
        finding["check"].startswith("build-") and finding["severity"] == "error"
        for finding in result["findings"]
    )


def _crashed(result: Json) -> bool:
    return any(finding["message"].startswith("its analysis") for finding in result["findings"])


def _agrees(sample: Sample, result: Json) -> bool:
    if sample.recorded in ("correct", "incorrect"):
        return result["status"] == "analyzed" and not _has_build_error(result)
    return sample.recorded not in ("compiler_error", "not_python") or _has_build_error(result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--with-problem", action="store_true", help="pass --problem too")
    parser.add_argument("--save", type=Path, help="write every result here")
    options = parser.parse_args()

    def check(sample: Sample) -> Json:
        problem = [f"--problem={sample.problem}"] if options.with_problem else []
        return kassay("check", sample.path, *problem)

    chosen = list(samples(options.checkout))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(zip(chosen, pool.map(check, chosen), strict=True))
    if options.save:
        saved = {sample.name: {"recorded": sample.recorded, **result} for sample, result in results}
        options.save.write_text(json.dumps(saved))

    for sample, result in results:
        if not _agrees(sample, result) or _crashed(result):
            said = "; ".join(finding["message"][:150] for finding in result["findings"][:2])
            print(f"{sample.name}: recorded {sample.recorded}, {result['status']}: {said}")
    print(f"\n{len(results)} submissions, {sum(_crashed(r) for _, r in results)} crashes")
    for label, kinds in (
        ("ran; analyzed with no build error", ("correct", "incorrect")),
        ("compiler error; reported", ("compiler_error",)),
        ("not Python, or no ModelNew; reported", ("not_python",)),
    ):
        agreed = [_agrees(sample, result) for sample, result in results if sample.recorded in kinds]
        print(f"recorded {label}: {sum(agreed)} of {len(agreed)} ({sum(agreed) / len(agreed):.1%})")
    errors = Counter(
        check
        for _, result in results
        for check in {f["check"] for f in result["findings"] if f["severity"] == "error"}
    )
    print("submissions with an error, by check:", dict(errors.most_common()))


if __name__ == "__main__":
    main()
