"""What `check` says of written bugs and honest kernels.

The folder holds problems/, bug/ and honest/. A submission's first line is `# problem: NAME`.
"""

import argparse
from collections import Counter
from pathlib import Path

from corpus import kassay
from proofs import outcome
from repositories import written

_FAMILIES = ("memory-", "sync-", "launch-")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--verbose", action="store_true", help="print every error too")
    options = parser.parse_args()

    for label in ("bug", "honest"):
        counts: Counter[str] = Counter()
        for case in written(options.folder, label):
            result = kassay("check", case.path, *case.options)
            found = [f for f in result["findings"] if f["check"].startswith(_FAMILIES)]
            has_error = any(finding["severity"] == "error" for finding in found)
            answer = "error" if has_error else outcome(result)
            counts[answer] += 1
            if options.verbose or answer != ("error" if label == "bug" else "proved"):
                print(f"{label}/{case.name}: {answer}")
                for finding in found:
                    print(f"  {finding['line']}: {finding['severity']}: {finding['message']}")
                for kernel in result["kernels"]:
                    for reason in filter(None, (kernel["bounds_reason"], kernel["races_reason"])):
                        print(f"  {reason['line']}: unknown: {reason['message']}")
        print(f"of {counts.total()} in {label}/: {dict(counts)}")


if __name__ == "__main__":
    main()
