"""Whether the matrix agrees with the compilers on the device code of real submissions.

The device code is cut out by its braces. A file counts if NVRTC builds that for sm_90a or sm_120a.
"""

import argparse
import ast
import random
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from corpus import kassay, samples
from portability_compilers import Nvrtc, hipcc
from repositories import agent_runs

_HEADERS = "".join(f"#include <{name}>\n" for name in ("cuda_fp16.h", "cuda_bf16.h"))
_FOR_NVRTC = """
#ifdef __CUDACC_RTC__
#include <cuda/std/cfloat>
#include <cuda/std/cstdint>
#define INFINITY __int_as_float(0x7f800000)
#endif
"""


def _device_code(path: Path) -> str:
    try:
        nodes = ast.walk(ast.parse(path.read_text()))
    except SyntaxError:
        return ""
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    source = next((text for text in texts if "__global__" in text), "")
    source = re.sub(r"//.*|/\*[\s\S]*?\*/", "", source)
    source = re.sub(r"#include <(?!mma|cuda_(fp|bf|pipe)|cooperative).*", "", source)
    kept, start, depth = [], 0, 0
    for found in re.finditer(r'"(?:\\.|[^"\\\n])*"|^[ \t]*#(?:.*\\\n)*.*|[{};]', source, re.M):
        depth += (found[0] == "{") - (found[0] == "}")
        if depth == 0 and found[0][0] != '"':
            piece, start = source[start : found.end()], found.end()
            if not re.search(r"torch::|\bat::|std::vector|<<<|PYBIND11|cuda[A-Z]", piece):
                kept.append(piece)
    return _HEADERS + _FOR_NVRTC + "".join(kept) if source else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, help="a checkout of yenhao-huang/KernelBench")
    parser.add_argument("agents", type=Path, help="one of Infatoshi/kernelbench.com")
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--count", type=int, default=40, help="to draw from the first")
    parser.add_argument("--hip", type=Path, help="the folder with hip/hip_runtime.h")
    parser.add_argument("--clang", default="clang++-22")
    options = parser.parse_args()

    nvrtc = Nvrtc()
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        correct = [s.path for s in samples(options.runs) if s.recorded == "correct"]
        paths = random.Random(0).sample(correct, options.count)
        for path in paths + [case.path for case in agent_runs(options.agents, Path(folder))]:
            source = _device_code(path)
            if not source or (nvrtc("sm_90a", source) and nvrtc("sm_120a", source)):
                continue
            (cut := Path(folder, "cut.cu")).write_text(source)
            result = kassay("check", cut, f"--target={','.join(options.targets)}", "--checks=-*")
            cells = {cell["target"]: cell["builds"] for cell in result["targets"]}
            for target in options.targets:
                if cells.get(target) is None:
                    tally[target]["unknown"] += 1
                    continue
                if target.startswith("gfx"):
                    log = hipcc(options.clang, options.hip, target, source)
                else:
                    log = nvrtc(target, source)
                agrees = cells[target] == (log is None)
                tally[target][
                    ("fail" if log else "build") + " as said" if agrees else "DISAGREE"
                ] += 1
                if not agrees:
                    print(
                        f"DISAGREE on {target}: {path.name}: {(log or 'it builds')[:200]!r}",
                        flush=True,
                    )
    for target, counts in tally.items():
        print(f"{target}: {counts.total()} files,", *(f"{n} {what}" for what, n in counts.items()))


if __name__ == "__main__":
    main()
