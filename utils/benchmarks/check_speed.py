"""The CPU time of `kassay check` beside clang-tidy's on the same CUDA source."""

import argparse
import ast
import random
import statistics
import tempfile
from pathlib import Path

from corpus import KASSAY, Sample, cpu_seconds, doctor, samples


def _cuda_source(sample: Sample) -> str | None:
    """What load_inline would write to cuda.cu, if the file has one literal with kernels."""
    texts = [
        node.value
        for node in ast.walk(ast.parse(sample.path.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "<<<" in node.value
    ]
    implicit = "#include <torch/types.h>\n#include <cuda.h>\n#include <cuda_runtime.h>\n"
    return implicit + texts[0] if len(texts) == 1 else None


def _clang_flags() -> list[str]:
    """For the host side alone, with the headers that kassay itself uses."""
    found = {name: detail.split(" at ")[-1] for name, detail in doctor().items()}
    torch, cuda = found["torch"], found["CUDA headers"]
    includes = (
        f"{torch}/include",
        f"{torch}/include/torch/csrc/api/include",
        f"{cuda}/include/cccl",
        str(Path(found["Python.h"]).parent),
    )
    flags = ["-xcuda", "--cuda-host-only", f"--cuda-path={cuda}", "-nocudalib", "-std=c++17"]
    return [*flags, "-Wno-c++11-narrowing", *(f"-isystem{folder}" for folder in includes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--count", type=int, default=15)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--clang-tidy", default="clang-tidy-22")
    options = parser.parse_args()

    built = [s for s in samples(options.checkout) if s.recorded in ("correct", "incorrect")]
    random.Random(options.seed).shuffle(built)
    chosen = [(s, source) for s in built if (source := _cuda_source(s))][: options.count]
    flags = _clang_flags()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        extracted = Path(folder) / "cuda.cu"
        for sample, source in chosen:
            extracted.write_text(source)
            cpu_seconds([KASSAY, "check", sample.path])  # Makes any header that is not cached.
            ours = cpu_seconds([KASSAY, "check", sample.path])
            # The cheapest use of clang-tidy that checks anything: one family, and no analyzer.
            theirs = cpu_seconds(
                [options.clang_tidy, "-checks=-*,bugprone-*", extracted, "--", *flags]
            )
            rows.append((ours, theirs, theirs / ours))
            print(f"{sample.name:18} kassay {ours:.3f} s  clang-tidy {theirs:.1f} s", flush=True)
    ours, theirs, ratio = map(statistics.median, zip(*rows, strict=True))
    print(f"median: kassay {ours:.3f} s, clang-tidy {theirs:.1f} s, ratio {ratio:.0f}")


if __name__ == "__main__":
    main()
