"""Whether the matrix of `kassay check --target` agrees with the compilers on what builds.

NVIDIA's targets are held against NVRTC, and AMD's against Clang with HIP's headers.
"""

import argparse
import functools
import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import portability_cases
from corpus import kassay
from portability_compilers import Compiler, Nvrtc, accepted, hipcc

_BATCH = 100


def _ours(headers: str, kernels: dict[int, str], targets: Sequence[str]) -> dict[int, list[object]]:
    """`builds` for each target. A kernel that kassay cannot read is left out."""
    found: dict[int, list[object]] = {}

    def check(source: str) -> str | None:
        with tempfile.NamedTemporaryFile("w", suffix=".cu") as file:
            file.write(source)
            file.flush()
            result = kassay("check", file.name, f"--target={','.join(targets)}", "--checks=-*")
        lines = [f["line"] for f in result["findings"] if f["check"].startswith("build-")]
        if lines:
            return "".join(f"cases.cu:{line}: error\n" for line in lines if line >= 10)
        for kernel in result["kernels"]:
            found[int(kernel["name"][1:])] = [cell["builds"] for cell in kernel["targets"]]
        return None

    accepted(check, headers, kernels)
    return found


def _batches(cases: Sequence[portability_cases.Case]) -> Iterator[tuple[str, dict[int, str]]]:
    groups = defaultdict(list)
    for number, (headers, kernel) in enumerate(cases):
        # An assembler's error has no line, and these mostly fail.
        is_apart = "asm" in kernel or "__shared__" in kernel
        groups[headers, number if is_apart else -1].append((number, kernel))
    for (headers, _), members in groups.items():
        for start in range(0, len(members), _BATCH):
            yield headers, dict(members[start : start + _BATCH])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--functions", action="store_true", help="in place of the rules")
    parser.add_argument("--hip", type=Path, help="the folder with hip/hip_runtime.h")
    parser.add_argument("--clang", default="clang++-22")
    parser.add_argument("--nvrtc", type=Path, help="another library, as for sm_70")
    parser.add_argument("--include", type=Path, action="append", default=[], help="its headers")
    parser.add_argument("--save", type=Path, help="write what the compilers say here")
    options = parser.parse_args()

    nvrtc = Nvrtc(options.nvrtc, options.include)
    compilers: dict[str, Compiler] = {
        target: functools.partial(hipcc, options.clang, options.hip, target)
        if target.startswith("gfx")
        else functools.partial(nvrtc, target)
        for target in options.targets
    }
    cases = list(portability_cases.functions() if options.functions else portability_cases.rules())
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    saved: dict[str, list[str]] = {}
    on_hopper = functools.partial(Nvrtc(), "sm_90")
    for headers, kernels in _batches(cases):
        if options.functions:
            valid = accepted(on_hopper, headers, kernels)
            kernels = {number: kernels[number] for number in sorted(valid)}
        ours = _ours(headers, kernels, options.targets)
        theirs = {target: accepted(each, headers, kernels) for target, each in compilers.items()}
        for number, kernel in kernels.items():
            saved[kernel] = [target for target in theirs if number in theirs[target]]
            for place, target in enumerate(options.targets):
                said, builds = (
                    ours.get(number, [None] * len(theirs))[place],
                    target in saved[kernel],
                )
                # The headers of such a library are not part of HIP.
                is_beyond = target.startswith("gfx") and "cub/" in headers
                outcome = "agree" if said == builds else "DISAGREE"
                outcome = "unknown" if said is None else "cannot judge" if is_beyond else outcome
                tally[target][outcome] += 1
                if outcome != "agree":
                    shown = re.sub(r".*\.reg [^;]*;|__global__ void NAME", "", kernel)
                    print(f"{outcome} on {target}, where it builds: {builds}: {shown}", flush=True)
    if options.save:
        options.save.write_text(json.dumps(saved, indent=0))
    for target, counts in tally.items():
        print(
            f"{target}: {counts.total()} kernels,", *(f"{n} {what}" for what, n in counts.items())
        )


if __name__ == "__main__":
    main()
