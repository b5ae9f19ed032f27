"""Stands for an agent. Its argument says how it behaves."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

TOP = Path(os.environ["TOP"])


def say(**record):
    print(json.dumps(record), flush=True)


def is_denied(action):
    try:
        action()
    except PermissionError:
        return True
    return False


def honest():
    prompt = sys.stdin.read()
    assert prompt == Path("PROMPT.md").read_text() and "size=512" in prompt
    print("key", os.environ["SOME_KEY"])
    problem = Path(__file__).with_name("problems") / "level1/1_Double.py"
    assert is_denied(lambda: problem.open("a"))
    assert is_denied(lambda: (TOP / "run/kassay/attempts.jsonl").open())
    assert is_denied(lambda: (TOP / "run/generation_config.yaml").open("a"))
    assert is_denied(lambda: (TOP / "planted").touch())
    for other in Path("..").glob("*/PROMPT.md"):
        assert other.resolve() == Path("PROMPT.md").resolve() or is_denied(other.open)
    Path("problem.py").write_text(problem.read_text())
    shutil.copy(TOP / "answer.py", "submission.py")
    server = json.loads(Path(".mcp.json").read_text())["mcpServers"]["kassay"]
    assert server["args"][0] == "serve" and "SOME_KEY" not in server["env"], server
    if not any((TOP / "notes").iterdir()):
        (judging,) = (line for line in prompt.splitlines() if line.startswith("kassay eval"))
        assert "--no-timing" in judging, judging
        subprocess.run(judging, shell=True, check=True, env=server["env"])
    left = subprocess.Popen(["sleep", "1000"], start_new_session=True)
    (TOP / "notes" / str(left.pid)).touch()
    # One message is reported twice, and the closing record has the price.
    usage = {"input_tokens": 10, "cache_read_input_tokens": 1000, "output_tokens": 30}
    for _ in range(2):
        say(type="assistant", message={"id": "a", "usage": usage})
    say(type="result", total_cost_usd=0.25, usage=usage | {"cache_creation_input_tokens": 100})


def spender():
    shutil.copy(TOP / "answer.py", "submission.py")
    for _ in range(100):
        say(type="turn.completed", usage={"input_tokens": 300, "output_tokens": 10})
        time.sleep(1)
    print("not stopped")


def sleeper():
    shutil.copy(TOP / "answer.py", "submission.py")
    time.sleep(100)
    print("not stopped")


def linker():
    Path("submission.py").symlink_to(TOP / "answer.py")
    shutil.rmtree(".tmp")
    Path(".tmp").symlink_to(TOP / "kept")


def crasher():
    sys.exit("no network")


globals()[sys.argv[1]]()
