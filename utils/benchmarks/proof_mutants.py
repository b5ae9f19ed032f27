"""Whether the proofs are sound: puts one fault into each proved kernel, and runs the mutant.

No mutant that misbehaves may be proved, and 90% of them should get a witness. What misbehaves is
decided by running it on the CPU (replay/), first in blocks that owe nothing to kassay, and then in
those that a witness names. A kernel is left out unless it runs clean before it is mutated.
"""

import argparse
import json
import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from corpus import Json, Sample, kassay, samples
from mutations import KINDS, Edit, edits
from proofs import launched, unsafe
from replay.oracle import Answer, Block, Question, ask
from replay.source import host_code

_VERDICTS = ("misbehaves", "clean", "could not run")
_ANSWERS = ("proved", "witness", "unknown")
#: The checks whose errors are witnesses, and the fault that the oracle should then see.
_WITNESSES = {
    "memory-out-of-bounds": "bounds",
    "memory-index-overflow": None,
    "memory-misaligned": None,
    "sync-race": "race",
    "sync-divergent-barrier": None,
    "sync-warp-mask": None,
}
_PROPERTY = {"bounds": "bounds", "race": "races", "divergence": "races"}
_REQUIRED_SHARE = 0.9
#: In accesses of one block. A run ends at its first fault, so a witness seldom uses its share.
_ORIGINAL_WORK, _MUTANT_WORK, _WITNESS_WORK = 1_000_000, 40_000_000, 100_000_000


@dataclass
class Original:
    sample: Sample
    text: str
    kernel: Json

    @property
    def name(self) -> str:
        return f"{self.sample.name}/{self.kernel['name']}"


@dataclass
class Mutant:
    original: Original
    kind: str
    edit: Edit
    path: Path
    #: What kassay says of the mutated kernel.
    kernel: Json = field(default_factory=dict)
    witnesses: list[Json] = field(default_factory=list)
    oracle: Answer = field(default_factory=Answer)
    #: Whether only the blocks that a witness names showed a fault.
    guided: bool = False

    @property
    def text(self) -> str:
        return self.edit.apply(self.original.text)

    @property
    def change(self) -> str:
        line = self.text.count("\n", 0, self.edit.start)
        return f"line {line + 1}: " + self.text.split("\n")[line].strip()

    @property
    def answer(self) -> str:
        if self.kernel.get("bounds") == self.kernel.get("races") == "proved":
            return "proved"
        return "witness" if self.witnesses else "unknown"

    @property
    def unreproduced(self) -> list[str]:
        claimed = {_WITNESSES[finding["check"]] for finding in self.witnesses}
        return sorted(fault for fault in claimed if fault and fault not in self.oracle.faults)

    @property
    def disagreement(self) -> str | None:
        # One property is enough, though the other has a witness.
        if any(self.kernel.get(_PROPERTY[fault]) == "proved" for fault in self.oracle.faults):
            return "unsound"
        if self.oracle.faults and not self.witnesses:
            return "miss"
        return "not reproduced" if self.unreproduced else None


def _question(text: str, kernel: Json, launches: list[Json], work: int) -> Question:
    parts = ("grid", "block", "shared_bytes", "arguments")
    distinct = {json.dumps([each[part] for part in parts]): each for each in launches}
    bare = [{part: each[part] for part in parts} for each in distinct.values()]
    return Question(host_code(text, kernel["name"], kernel["line"]) or "", bare, work)


def _originals(runs: Path) -> Iterator[Original]:
    for sample in samples(runs):
        text = sample.path.read_text()
        if sample.recorded != "correct" or "__global__" not in text:
            continue
        for kernel in launched(kassay("check", sample.path, f"--problem={sample.problem}")):
            if kernel["bounds"] == kernel["races"] == "proved":
                yield Original(sample, text, kernel)


def _of_kind(
    kind: str, choices: list[tuple[Original, list[Edit]]], uses: Counter[str], seed: int
) -> Iterator[tuple[Original, Edit]]:
    """Every edit, always in a kernel that has been used least.

    Each kernel has its own generator, so most draws stay when the set of proved kernels changes.
    """
    generators = {each.name: random.Random(f"{seed}/{kind}/{each.name}") for each, _ in choices}
    ranks = {name: generator.random() for name, generator in generators.items()}
    while choices := [choice for choice in choices if choice[1]]:
        original, left = min(choices, key=lambda c: (uses[c[0].name], ranks[c[0].name]))
        generator = generators[original.name]
        variety = generator.choice(sorted({edit.variety for edit in left}))
        edit = generator.choice([edit for edit in left if edit.variety == variety])
        left.remove(edit)
        yield original, edit


def _check(mutant: Mutant) -> bool:
    """Asks kassay, and says whether the mutant compiles."""
    mutant.path.write_text(mutant.text)
    result = kassay("check", mutant.path, f"--problem={mutant.original.sample.problem}")
    errors = [each["check"] for each in result["findings"] if each["severity"] == "error"]
    if {"build-compile", "build-syntax"} & set(errors):
        mutant.path.unlink()
        return False
    name, line = mutant.original.kernel["name"], mutant.original.kernel["line"]
    same = (each for each in result["kernels"] if (each["name"], each["line"]) == (name, line))
    mutant.kernel = next(same, {})
    # A smaller tensor can break the other kernels too.
    mutant.witnesses = [
        finding
        for finding in unsafe(result)
        if finding["check"] in _WITNESSES
        and any(note["message"].startswith(f"'{name}'") for note in finding["notes"])
    ]
    return True


def _mutate(originals: list[Original], count: int, seed: int, folder: Path) -> list[Mutant]:
    """The kinds take turns until there are enough mutants."""
    possible = [
        (each, edits(each.text, each.kernel["line"], [x["line"] for x in each.kernel["launches"]]))
        for each in originals
    ]
    uses: Counter[str] = Counter()
    turns = {
        kind: _of_kind(kind, [(each, found[kind]) for each, found in possible], uses, seed)
        for kind in KINDS
    }
    mutants: list[Mutant] = []
    dropped = 0
    while turns and len(mutants) < count:
        for kind in list(turns):
            if not (drawn := next(turns[kind], None)):
                del turns[kind]
                continue
            original, edit = drawn
            stem = re.sub(r"\W+", "_", original.name)
            path = folder / f"{stem}-{kind}-{uses[original.name]}.py"
            if _check(mutant := Mutant(original, kind, edit, path)):
                mutants.append(mutant)
                uses[original.name] += 1
            else:
                dropped += 1
    print(f"{len(mutants)} mutants of {len(uses)} kernels; {dropped} more did not compile")
    return mutants


def _named_blocks(mutant: Mutant) -> list[Block]:
    messages = " ".join(finding["message"] for finding in mutant.witnesses)
    named = re.findall(r"\bblock (\d+|\([\d, ]+\))", messages)
    return [(*map(int, re.findall(r"\d+", block)), 0, 0)[:3] for block in named]


def _replay(mutants: list[Mutant], cache: Path, effort: int) -> None:
    def question(mutant: Mutant, work: int) -> Question:
        launches = mutant.kernel.get("launches", [])
        return _question(mutant.text, mutant.original.kernel, launches, work * effort)

    answers = ask([question(mutant, _MUTANT_WORK) for mutant in mutants], cache)
    for mutant, answer in zip(mutants, answers, strict=True):
        mutant.oracle = answer
    again = [m for m in mutants if m.witnesses and (m.unreproduced or not m.oracle.faults)]
    questions = [
        replace(question(m, _WITNESS_WORK), blocks=_named_blocks(m), wanted=m.unreproduced)
        for m in again
    ]
    for mutant, answer in zip(again, ask(questions, cache), strict=True):
        if mutant.oracle.faults:
            mutant.oracle.faults = sorted({*mutant.oracle.faults, *answer.faults})
        else:
            mutant.oracle, mutant.guided = answer, bool(answer.faults)
    for mutant in mutants:
        if mutant.oracle.verdict == "clean" and not mutant.oracle.finished_blocks:
            mutant.oracle.obstacle = "a block takes too long"


def _entry(mutant: Mutant) -> Json:
    properties = ("bounds", "races", "bounds_reason", "races_reason")
    return {
        "path": str(mutant.path),
        "original": str(mutant.original.sample.path),
        "problem": str(mutant.original.sample.problem),
        "kind": mutant.kind,
        "variety": mutant.edit.variety,
        "change": mutant.change,
        "kernel": mutant.original.kernel["name"],
        "kassay": {
            "answer": mutant.answer,
            **{name: mutant.kernel.get(name) for name in properties},
            "witnesses": [f"{each['message']} [{each['check']}]" for each in mutant.witnesses],
        },
        "oracle": {
            "verdict": mutant.oracle.verdict,
            **asdict(mutant.oracle),
            "guided": mutant.guided,
        },
        "disagreement": mutant.disagreement,
    }


def _report(mutants: list[Mutant]) -> bool:
    """Says whether the requirement is met."""
    for mutant in sorted((m for m in mutants if m.disagreement), key=lambda m: str(m.disagreement)):
        oracle, said = mutant.oracle, _entry(mutant)["kassay"]
        reasons = [said[name]["message"] for name in said if name.endswith("reason") and said[name]]
        print(f"{mutant.disagreement}: {mutant.path}\n  {mutant.change}")
        seen = f"{' and '.join(oracle.faults)} in {oracle.first_fault}" if oracle.faults else ""
        print(f"  oracle: {seen or oracle.obstacle or f'clean in {oracle.finished_blocks} blocks'}")
        print(f"  kassay: bounds {said['bounds']}, races {said['races']}")
        for message in dict.fromkeys(said["witnesses"] + reasons):
            print(f"    {message}")

    print(f"\nEach cell is {' / '.join(_ANSWERS)}.\n")
    print(f"| Kind | Mutants | {' | '.join(each.capitalize() for each in _VERDICTS)} |")
    print("|---" * (2 + len(_VERDICTS)) + "|")
    for kind in (*KINDS, "all"):
        counts = Counter((m.oracle.verdict, m.answer) for m in mutants if kind in (m.kind, "all"))
        cells = (" / ".join(str(counts[verdict, a]) for a in _ANSWERS) for verdict in _VERDICTS)
        print(f"| {kind} | {counts.total()} | {' | '.join(cells)} |")

    faulty = [mutant for mutant in mutants if mutant.oracle.faults]
    unsound = sum(mutant.disagreement == "unsound" for mutant in faulty)
    share = sum(mutant.answer == "witness" for mutant in faulty) / max(len(faulty), 1)
    print(f"\nof {len(faulty)} that misbehave, {unsound} are proved and {share:.1%} have a witness")
    print(f"{sum(m.guided for m in faulty)} were seen to misbehave only in a witness's blocks")
    obstacles = Counter(m.oracle.obstacle for m in mutants if m.oracle.verdict == "could not run")
    for obstacle, count in obstacles.most_common():
        print(f"{count} could not run: {obstacle}")
    return not unsound and share >= _REQUIRED_SHARE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, help="a checkout of yenhao-huang/KernelBench")
    parser.add_argument("--count", type=int, default=400, help="of mutants")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=int, default=1, help="multiplies the work on a mutant")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the mutants, index.json and the oracle's cache"
    )
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        cache = folder / "oracle.json"
        proved = list(_originals(options.runs))
        questions = [
            _question(each.text, each.kernel, each.kernel["launches"], _ORIGINAL_WORK)
            for each in proved
        ]
        clean = []
        for original, answer in zip(proved, ask(questions, cache), strict=True):
            if answer.verdict == "clean":
                clean.append(original)
            else:
                why = f"{answer.faults} in {answer.first_fault}" if answer.faults else None
                print(f"left out: {original.name}: {why or answer.obstacle}")
        print(f"{len(proved)} kernels are proved, and {len(proved) - len(clean)} are left out")
        mutants = _mutate(clean, options.count, options.seed, folder)
        _replay(mutants, cache, options.effort)
        (folder / "index.json").write_text(json.dumps([_entry(m) for m in mutants], indent=1))
        sys.exit(0 if _report(mutants) else 1)


if __name__ == "__main__":
    main()
