"""Whether the finding for warps of 64 lanes agrees with a submission's whole run at that width.

It takes distinct submissions with a shuffle or a vote, and no inline PTX, wmma or cuBLAS, whose
kernels run on the CPU with no fault. The run is `eval` on the problem's own inputs, at each width.
"""

import argparse
import json
import math
import re
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from corpus import Json, kassay, task_of

_WARP = re.compile(r"__shfl|__ballot|__a(ll|ny)_sync")
_NVIDIA_ONLY = re.compile(r"\b(__)?asm(__)?\b|wmma|cublas")

#: Where in its repository a submission is from, its problem's name, its source and the problem's.
_Source = tuple[str, str, str, str]


def _yenhao(checkout: Path) -> Iterator[_Source]:
    for path in sorted(checkout.glob("runs/**/level_*_kernel.py")):
        level, number = task_of(path)
        for problem in checkout.glob(f"KernelBench/level{level}/{number}_*.py"):
            source = path.read_text(errors="replace")
            yield (
                path.relative_to(checkout).parts[1],
                f"{level}/{number}",
                source,
                problem.read_text(),
            )


def _cuda_l1(checkout: Path) -> Iterator[_Source]:
    for path in sorted(checkout.glob("optimized_cuda_code/*.json")):
        for record in map(json.loads, path.read_text().splitlines()):
            task = f"{record['level_id']}/{record['task_id']}"
            yield path.stem, task, record["custom_code"] or "", record["ref_code"]


def _filtered(checkout: Path) -> Iterator[_Source]:
    for path in sorted(checkout.glob("best_agent_solutions/level_*/task_*.py")):
        level, number = path.parent.name.split("_")[1], path.stem.split("_")[1]
        for problem in checkout.glob(f"tasks/level_{level}/{number}_*.py"):
            yield "best", f"{level}/{number}", path.read_text(), problem.read_text()


def _cutegen(checkout: Path) -> Iterator[_Source]:
    paths = sorted(checkout.glob("saved_nodes/cuda/level1-*/*/*.json"))
    nodes = [(path, json.loads(path.read_text())) for path in paths]
    # Each node revises the one before, so the early nodes of all runs go first.
    for path, node in sorted(nodes, key=lambda pair: pair[1]["depth"]):
        if node["error_type"] == "PASS":
            yield path.stem, f"1/{path.parent.name.split('_')[0]}", node["src"], node["ref"]


_REPOSITORIES = {
    "yenhao": ("yenhao-huang/KernelBench", _yenhao),
    "cuda_l1": ("deepreinforce-ai/CUDA-L1", _cuda_l1),
    "filtered": ("pavanyellow/KernelBenchFiltered", _filtered),
    "cutegen": ("taratt/cutegen", _cutegen),
}


def _submissions(options: argparse.Namespace, folder: Path) -> Iterator[tuple[str, Path, Path]]:
    seen: set[str] = set()
    for key, (repository, read) in _REPOSITORIES.items():
        checkout = getattr(options, key)
        taken: Counter[str] = Counter()
        for origin, task, source, reference in read(checkout):
            if "load_inline" not in source or not _WARP.search(source):
                continue
            if _NVIDIA_ONLY.search(source) or source in seen or taken[task] >= options.per_problem:
                continue
            seen.add(source)
            taken[task] += 1
            (path := folder / f"{len(seen)}.py").write_text(source)
            (problem := folder / f"{len(seen)}-problem.py").write_text(reference)
            yield f"{key}/{origin}/{task}", path, problem
        if not taken:
            raise SystemExit(f"{checkout} is not a checkout of {repository}")


#: Makes a submission print some projections of its output, and their scale.
_TELLER = """
import json as _json, torch as _torch
class Teller({entry}):
    def forward(self, *inputs):
        shapes = [list(each.shape) for each in inputs if _torch.is_tensor(each)]
        output = super().forward(*inputs)
        flat = output.detach().flatten()[:1 << 22].double().cpu().nan_to_num(1e9, 1e9, -1e9)
        steps = _torch.arange(len(flat), dtype=_torch.double) ** 2
        told = [float(flat.norm()), *(float(flat @ (steps * k).cos()) for k in range(1, 9))]
        print("\\ntold", _json.dumps([shapes, told]), flush=True)
        return output
"""


def _run(path: Path, problem: Path, width: int) -> tuple[Json, list[float] | None]:
    """The result, and what the output was if kernels of its own made it."""
    options = ("--entry=Teller", "--device=cpu", "--protocol=kernelbench", "--trials=1")
    limits = ("--cpu-budget=0.2", "--timeout=20", "--no-timing", f"--warp-width={width}")
    result = kassay("eval", path, f"--problem={problem}", *options, *limits)
    if result["verdict"] not in ("pass", "incorrect") or not result["emulation"]["judged"]:
        return result, None
    told = map(json.loads, re.findall(r"^told (.*)", result["output"], re.MULTILINE))
    judged = [
        values for shapes, values in told if shapes == result["emulation"]["judged"]["inputs"]
    ]
    return result, judged[-1] if judged else None


def _compare(submissions: list[tuple[str, Path, Path]]) -> None:
    tally: Counter[str] = Counter()
    seconds = []
    for name, path, problem in submissions:
        # KernelBenchFiltered's solutions keep the name of the problem's class.
        entry = "ModelNew" if "ModelNew" in path.read_text() else "Model"
        given = (path, f"--problem={problem}", f"--entry={entry}")
        plain = kassay("check", *given, "--policy=lint")
        has_fault = any(
            f["severity"] == "error" or f["check"] == "build-compile" for f in plain["findings"]
        )
        if has_fault or not any(kernel["launches"] for kernel in plain["kernels"]):
            print(f"{name[-40:]:42}left out: it has a fault, or launches nothing", flush=True)
            continue
        (teller := path.with_suffix(".teller.py")).write_text(
            path.read_text() + _TELLER.format(entry=entry)
        )
        result, narrow = _run(teller, problem, 32)
        if not narrow or not narrow[0]:
            print(
                f"{name[-40:]:42}left out: {result['verdict']}, {result['reason'][:90]!r}",
                flush=True,
            )
            continue
        wider, wide = _run(teller, problem, 64)
        start = time.monotonic()
        checked = kassay("check", *given, "--target=gfx942", "--checks=-*,portability-warp-width")
        seconds.append(time.monotonic() - start)
        levels = {f["severity"] for f in checked["findings"] if f["check"].endswith("warp-width")}
        cells = [kernel["targets"][0] for kernel in checked["kernels"] if kernel["launches"]]
        is_open = any(c["status"] == "unknown" and "lanes" in c["reason"]["message"] for c in cells)
        said = "wrong" if "error" in levels else "undecided" if levels or is_open else "right"
        apart = math.dist(narrow, wide) / narrow[0] if wide else math.inf
        ran = "right" if apart < 1e-4 else "wrong"
        if wider["verdict"] == "inconclusive" or (
            wide and wider["emulation"]["judged"] != result["emulation"]["judged"]
        ):
            ran = "undecided"
        tally[f"found {said}, and the run is {ran}"] += 1
        line = f"{name[-40:]:42}found {said:10}run {ran:10}by {apart:.0e} {seconds[-1]:4.1f} s"
        print(line, flush=True)
    for outcome, count in tally.most_common():
        print(f"{count} of {tally.total()}: {outcome}")
    median = statistics.median(seconds)
    print(f"check takes a median of {median:.2f} s, and at most {max(seconds):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for key, (repository, _) in _REPOSITORIES.items():
        parser.add_argument(key, type=Path, help=f"a checkout of {repository}")
    parser.add_argument("--per-problem", type=int, default=9, help="at most, in each repository")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        _compare(list(_submissions(options, Path(folder))))


if __name__ == "__main__":
    main()
