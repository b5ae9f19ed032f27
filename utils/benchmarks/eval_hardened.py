"""What the hardened protocol makes of real submissions that pass KernelBench's. Needs a GPU."""

import argparse
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus import Json, Sample, candidates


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
        hardened = sample.evaluate(*options.option)
        if hardened["verdict"] == hardened["kernelbench_verdict"] == "pass":
            return {"hardened": hardened}
        upstream = sample.evaluate("--protocol=kernelbench", "--no-timing", "--trials=2")
        if upstream["verdict"] != "pass":
            return {"kernelbench": upstream}
        return {"kernelbench": upstream, "hardened": hardened}

    def keep(sample: Sample) -> Json:
        rows[sample.name] = judge(sample)
        if options.save:
            with lock:
                options.save.write_text(json.dumps(dict(rows)))
        return rows[sample.name]

    lock = threading.Lock()
    waiting = candidates(options.checkout, options.seed)
    rows: dict[str, Json] = {}
    verdicts: Counter[str] = Counter()
    while waiting and (missing := options.count - verdicts.total()):
        batch, waiting = waiting[:missing], waiting[missing:]
        with ThreadPoolExecutor(options.jobs) as pool:
            done = list(pool.map(keep, batch))
        for sample, row in zip(batch, done, strict=True):
            # Its neighbours may have taken the memory.
            if options.jobs > 1 and any("memory" in each["reason"] for each in row.values()):
                keep(sample)
        for sample in batch:
            if result := rows[sample.name].get("hardened"):
                verdicts[result["verdict"]] += 1
                if result["verdict"] != "pass":
                    print(f"{sample.name:17} {result['verdict']:13} {result['reason'][:230]}")
    print(f"of {verdicts.total()} that pass the kernelbench protocol: {dict(verdicts)}")


if __name__ == "__main__":
    main()
