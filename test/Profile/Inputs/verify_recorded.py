"""Each planted fault is the first finding, at its line, and the repair has none."""

import json
import subprocess
import sys
from pathlib import Path


def reread(path):
    """With the recorded findings taken out, so that only today's rules can speak."""
    saved = json.loads(path.read_text())
    saved["results"][0]["profile"]["advice"] = saved["results"][0]["findings"] = []
    Path("bare.json").write_text(json.dumps(saved))
    printed = subprocess.check_output(["kassay", "profile", "bare.json", "--format=json"])
    (result,) = json.loads(printed)["results"]
    return result["profile"], result["timing"]["submission"]["time_ms"]["value"]


paths = sorted(Path(sys.argv[1]).glob("*-ModelNew.json"))
assert len(paths) == 8, paths
for path in paths:
    name = path.name.partition("-")[0]
    faulty, slow = reread(path)
    repaired, fast = reread(path.with_name(f"{name}-Repaired.json"))
    first = faulty["advice"][0]
    assert first["check"] == "perf-" + name.replace("_", "-"), first
    line = faulty["sources"][f"{name}.py"].splitlines()[first["line"] - 1]
    assert line.endswith(f"// {first['check']}"), (first, line)
    assert any(each["samples"] for each in faulty["submission"]["lines"]), name
    assert 1 / 1.5 < first["gain"] / (slow / fast) < 1.5, (first, slow / fast)
    assert repaired["advice"] == [], repaired["advice"]
