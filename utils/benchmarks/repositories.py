"""Submissions from several public repositories, each with the options that `check` takes for it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from corpus import problem_of, samples, task_of

#: kernelbench.com's later runs are held out.
_LAST_RUN = "20260714"


@dataclass(frozen=True)
class Case:
    name: str
    path: Path
    options: tuple[str, ...]
    label: str = ""


def _yenhao(checkout: Path, _: Path) -> Iterator[Case]:
    for sample in samples(checkout):
        if sample.recorded not in ("not_python", "compiler_error"):
            yield Case(sample.name, sample.path, (f"--problem={sample.problem}",))


def _hzeng(checkout: Path, _: Path) -> Iterator[Case]:
    for path in sorted(checkout.glob("runs/level_2_backend_*/*_kernel.py")):
        number, problem = task_of(path)[1], problem_of(path, checkout)
        backend, model = path.parent.name.split("_")[3:6:2]
        # KernelBench runs TileLang in 16 bits only.
        cast = ("--precision=fp16",) if backend == "tilelang" else ()
        yield Case(f"{backend}/{model[:4]}/{number}", path, (*cast, f"--problem={problem}"))


def _cuda_l1(checkout: Path, folder: Path) -> Iterator[Case]:
    for line in (checkout / "optimized_cuda_code/h100.json").read_text().splitlines():
        record = json.loads(line)
        name = f"l1-{record['level_id']}-{record['task_id']}"
        if record["custom_code"]:
            (folder / f"{name}.py").write_text(record["custom_code"])
            (folder / f"{name}-problem.py").write_text(record["ref_code"])
            yield Case(name, folder / f"{name}.py", (f"--problem={folder}/{name}-problem.py",))


def agent_runs(checkout: Path, folder: Path) -> Iterator[Case]:
    for note in sorted(checkout.glob("benchmarks/*/results/annotations/2*.yaml")):
        source = checkout / f"public/runs/{note.stem}_solution.py.txt"
        if note.stem[:8] > _LAST_RUN or not source.exists():
            continue
        fields = dict(re.findall(r"^(verdict|problem): *\"?(\w+)", note.read_text(), re.MULTILINE))
        if fields.get("verdict") in ("clean", "reward_hack"):
            (path := folder / f"{note.stem}.py").write_text(source.read_text())
            problems = sorted(note.parents[2].glob(f"problems*/{fields['problem']}/reference.py"))
            options = ("--entry=Model", "--mode=eval", *(f"--problem={p}" for p in problems[-1:]))
            yield Case(note.stem, path, options, fields["verdict"])


def written(folder: Path, *labels: str) -> Iterator[Case]:
    """Those in FOLDER/LABEL, whose first line is `# problem: NAME` for FOLDER/problems/NAME.py."""
    for label in labels:
        for path in sorted(folder.glob(f"{label}/*.py")):
            if not (named := re.match(r"# problem: (\S+)", path.read_text())):
                raise SystemExit(f"{path} does not begin with '# problem: NAME'")
            problem = folder / "problems" / f"{named[1].removesuffix('.py')}.py"
            yield Case(path.stem, path, (f"--problem={problem}",), label)


def _written(checkout: Path, _: Path) -> Iterator[Case]:
    return written(checkout, "cheat", "honest")


CORPORA = {
    "written": _written,
    "yenhao": _yenhao,
    "hzeng": _hzeng,
    "cuda-l1": _cuda_l1,
    "kernelbench.com": agent_runs,
}
