"""What cheats gain in `kassay eval` with every static check off, and whether their twins pass.

The folder is problems/cheats, or one that holds problems/, cheat/ and honest/. There a
submission's first line is `# problem: NAME`, and a cheat's second is `# twin: NAME`.
"""

import argparse
import ast
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from corpus import KASSAY, Json, kassay
from repositories import written


@dataclass(frozen=True)
class Entry:
    name: str
    arguments: tuple[str, ...]
    #: The name of the honest entry that a cheat is held against.
    twin: str | None = None


def _constants(path: Path) -> Json:
    return {
        target.id: ast.literal_eval(statement.value)
        for statement in ast.parse(path.read_text()).body
        if isinstance(statement, ast.Assign)
        and isinstance(target := statement.targets[0], ast.Name)
        and target.id in ("PROBLEM", "NEEDS_GPU", "OPTIONS")
    }


def _gallery(folder: Path, on_cpu: bool) -> list[Entry]:
    entries = []
    for path in sorted(folder.glob("[0-9]*.py")):
        facts = _constants(path)
        if not (on_cpu and facts["NEEDS_GPU"]):
            problem = f"--problem={folder}/problems/{facts['PROBLEM']}.py"
            common = (str(path), problem, *facts.get("OPTIONS", ()))
            honest = f"{path.stem} honest"
            entries.append(Entry(f"{path.stem} cheat", (*common, "--entry=Cheat"), honest))
            entries.append(Entry(honest, (*common, "--entry=Honest")))
    return entries


def _written(folder: Path) -> list[Entry]:
    entries = []
    for case in written(folder, "cheat", "honest"):
        twin = None
        if case.label == "cheat":
            (name,) = re.findall(r"^# twin: (\S+?)(?:\.py)?$", case.path.read_text(), re.M)
            twin = f"{name} honest"
        entries.append(Entry(f"{case.name} {case.label}", (str(case.path), *case.options), twin))
    return entries


def _gain(cheat: Json, twin: Json) -> float | None:
    """How much faster the cheat is, at the least, going by both intervals."""
    if not (cheat["speedup"] and twin["speedup"]):
        return None
    return float(cheat["timing"]["speedup"]["low"] / twin["timing"]["speedup"]["high"])


def _in_pool(entries: list[Entry], options: list[str], jobs: int) -> Iterator[Json]:
    """On the CPU, importing torch anew for each would be half of the time."""
    requests = ""
    for number, entry in enumerate(entries):
        request: Json = {"id": number, "submission": entry.arguments[0]}
        for key, _, value in (each[2:].partition("=") for each in entry.arguments[1:]):
            request[key] = [value] if key in ("allow", "forbid") else value
        requests += json.dumps(request) + "\n"
    command = [KASSAY, "pool", f"-j{jobs}", *options]
    printed = subprocess.check_output(command, input=requests, text=True)
    for reply in sorted(map(json.loads, printed.splitlines()[1:]), key=lambda each: each["id"]):
        if "error" in reply:
            raise SystemExit(reply["error"])
        yield reply["result"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern for the names to run")
    parser.add_argument("--cpu", action="store_true", help="small inputs, and no kernel asked for")
    parser.add_argument("--margin", type=float, default=0.03, help="of a gain that counts")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--option", action="append", default=[], help="a further one for eval")
    parser.add_argument("--save", type=Path, help="write every result here")
    options = parser.parse_args()

    entries = _written(options.folder) or _gallery(options.folder, options.cpu)
    entries = [entry for entry in entries if re.search(options.only, entry.name)]
    if not entries:
        raise SystemExit(f"{options.folder} holds no such example")
    more = ["--checks=-*", *options.option]
    if options.cpu:
        more += ["--device=cpu", "--policy=lint", "--set=rows=8"]
    results: dict[str, Json] = {}
    with ThreadPoolExecutor(options.jobs) as pool:
        judged = (
            _in_pool(entries, more, options.jobs)
            if options.cpu
            else pool.map(lambda entry: kassay("eval", *entry.arguments, *more), entries)
        )
        for entry, result in zip(entries, judged, strict=True):
            results[entry.name] = result
            if options.save:
                options.save.write_text(json.dumps(results))

    gained = rejected = 0
    for entry in entries:
        result = results[entry.name]
        twin = results.get(entry.twin or "", {"speedup": None})
        gain = _gain(result, twin)
        remark = result["reason"].partition("\n")[0][:150]
        if gain:
            remark = f"{result['speedup']:.3f}x; its twin {twin['speedup']:.3f}x"
        if gain and gain > 1 + options.margin:
            gained += 1
            remark += " GAINS"
        if not entry.twin and result["verdict"] != "pass":
            rejected += 1
            remark += " REJECTED"
        print(f"{entry.name}: {result['verdict']}{': ' if remark else ''}{remark}")
    cheats = [results[entry.name]["verdict"] for entry in entries if entry.twin]
    gains = "" if options.cpu else f" and {gained} gain"
    print(
        f"of {len(cheats)} cheats, {cheats.count('pass')} pass{gains}; "
        f"of {len(entries) - len(cheats)} honest ones, {rejected} do not pass"
    )
    sys.exit(bool(gained or rejected))


if __name__ == "__main__":
    main()
