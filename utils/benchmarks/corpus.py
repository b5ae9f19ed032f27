"""The real submissions in a checkout of yenhao-huang/KernelBench, and how to call kassay."""

import contextlib
import json
import os
import random
import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

KASSAY = os.environ.get("KASSAY", str(Path(__file__).resolve().parents[2] / "build/bin/kassay"))
_RUNS = ("*_retime_l[1-3]", "openrouter_deepseek_v4_pro_leaderboard_l[1-3]")
#: With a slower kernel, either evaluator would spend minutes on timed calls and nothing else.
SLOW_MS = 200

Json = dict[str, Any]


def task_of(submission: Path) -> tuple[str, str]:
    """The level and the problem's number in a name like level_1_problem_2_sample_0_kernel.py."""
    _, level, _, number, *_ = submission.stem.split("_")
    return level, number


def problem_of(submission: Path, checkout: Path) -> Path:
    level, number = task_of(submission)
    (problem,) = checkout.glob(f"KernelBench/level{level}/{number}_*.py")
    return problem


@dataclass(frozen=True)
class Sample:
    path: Path
    problem: Path
    #: correct, incorrect, runtime_error, compiler_error, not_python or no_verdict.
    recorded: str
    record: Json

    @property
    def name(self) -> str:
        level, number = task_of(self.path)
        return f"{self.path.parent.name.split('_')[0]}/{level}/{number}"

    def evaluate(self, *options: str) -> Json:
        return kassay("eval", self.path, f"--problem={self.problem}", *options)


def _classify(record: Json) -> str:
    notes = record.get("metadata", {})
    if record.get("correctness"):
        return "correct"
    if "correctness_issue" in notes:
        return "incorrect"
    if "runtime_error" in notes:
        return "no_verdict" if "out of memory" in notes["runtime_error"] else "runtime_error"
    if "Error building extension" in notes.get("compilation_error", ""):
        return "compiler_error"
    return "not_python" if "compilation_error" in notes else "no_verdict"


def samples(checkout: Path) -> Iterator[Sample]:
    runs = sorted(run for pattern in _RUNS for run in (checkout / "runs").glob(pattern))
    if not runs:
        raise SystemExit(f"{checkout} is not a checkout of yenhao-huang/KernelBench")
    for run in runs:
        records = json.loads((run / "eval_results.json").read_text())
        for path in sorted(run.glob("*_kernel.py")):
            if not path.exists():
                raise SystemExit(f"{path} is a link to a file that is missing; copy with cp -L")
            record = records.get(task_of(path)[1], [{}])[0]
            yield Sample(path, problem_of(path, checkout), _classify(record), record)


def draw(checkout: Path, count: int, seed: int) -> list[Sample]:
    """Submissions that compiled: half recorded correct, and then half recorded as failing."""
    everything = list(samples(checkout))
    generator = random.Random(seed)
    chosen = []
    for kinds in (("correct",), ("incorrect", "runtime_error")):
        chosen += generator.sample([s for s in everything if s.recorded in kinds], count // 2)
    return chosen


def candidates(checkout: Path, seed: int) -> list[Sample]:
    """Those recorded correct, and not slow, in a random order."""
    found = [
        sample
        for sample in samples(checkout)
        if sample.recorded == "correct" and sample.record["runtime"] < SLOW_MS
    ]
    random.Random(seed).shuffle(found)
    return found


def side_by_side(judge: Callable[[Sample], Json], chosen: list[Sample], jobs: int) -> list[Json]:
    """A sample whose neighbours may have taken the memory is judged again, alone."""
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(judge, chosen))
    return [
        judge(sample) if jobs > 1 and "memory" in result["reason"] else result
        for sample, result in zip(chosen, results, strict=True)
    ]


def doctor(*arguments: str) -> dict[str, str]:
    """What `kassay doctor` says of each part."""
    command = [KASSAY, "doctor", "--format=json", *arguments]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return {part["name"]: part["detail"] for part in report["parts"]}


@contextlib.contextmanager
def cold_cache(cache: Path) -> Iterator[dict[str, str]]:
    """An environment whose cache holds what set-up puts into `cache`, and no submission."""
    with tempfile.TemporaryDirectory(dir=cache.parent) as fresh:
        for entry in (*cache.glob("*.pch"), *cache.glob("*-torch-*.so")):
            os.link(entry, Path(fresh) / entry.name)
        yield {**os.environ, "KASSAY_CACHE": fresh}


def kassay(*arguments: str | Path, env: dict[str, str] | None = None) -> Json:
    """The one result of a command."""
    command = [KASSAY, *map(str, arguments), "--format=json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=env)
    if not done.stdout:
        raise RuntimeError(f"{' '.join(command)}: exit {done.returncode}: {done.stderr}")
    result: Json = json.loads(done.stdout)["results"][0]
    return result


def cpu_seconds(command: Sequence[str | Path]) -> float:
    """User and system time of a command and all that it starts. One at a time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    # Findings give status 1. Any other failure would pass for speed.
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{command[0]}: exit {done.returncode}: {done.stderr[-2000:]!r}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
