"""Runs `kassay generate` against a provider or an agent that follows a script."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

from provider import Cut, Failure, Provider

HERE = Path(__file__).parent
TWICE = (HERE / "../../GPU/Inputs/twice.py").read_text()
UNGUARDED = TWICE.replace("if (i < n) y[i] = 2 * x[i]", "y[i] = 2 * x[i + 1]")
KEY = "sk-made-up-0123456789"


def block(code):
    return f"Here it is:\n```python\n{code}```\nIt should be fast."


def command(*options):
    if not any(each.startswith("--problems") for each in options):
        options = (f"--problems={HERE}/problems", *options)
    return ["kassay", "generate", "run", "--device=cpu", *options]


def generate(status, *options, **variables):
    """Its report, and what it said besides."""
    done = subprocess.run(
        command("--format=json", "--no-timing", *options),
        capture_output=True,
        text=True,
        env=os.environ | variables,
    )
    assert done.returncode == status, done
    assert KEY not in done.stdout + done.stderr, done
    return json.loads(done.stdout or "null"), done.stderr


def served(server):
    return "--model=mock", f"--api-base={server.url}"


def attempts():
    lines = map(json.loads, Path("run/kassay/attempts.jsonl").read_text().splitlines())
    return {(each["problem_id"], each["sample_id"], each["round"]): each for each in lines}


def sample(problem, number=0):
    return Path(f"run/level_1_problem_{problem}_sample_{number}_kernel.py")


def assert_no_key_is_kept():
    for path in Path("run").rglob("*"):
        assert not path.is_file() or KEY not in path.read_text(), path


def rounds():
    """Problem 1 is mended in its second round. Problem 2 has no code, and is then wrong twice."""

    def answer(messages):
        if "x * 2" in messages[0]["content"].partition("Your problem:")[2]:
            return block(TWICE if len(messages) == 3 else UNGUARDED)
        return block(TWICE) if "no block" in messages[-1]["content"] or messages[1:] else ""

    server = Provider(answer)
    options = (*served(server), "--price=2,10,1", "--temperature=0.5", "--target=gfx942")
    report, _ = generate(1, *options, "--rounds=2", "--feedback-tokens=80")
    assert len(server.requests) == 4
    assert all(each["temperature"] == 0.5 for each in server.requests)
    prompt = server.requests[0]["messages"][0]["content"]
    assert "Lanes in a warp: 64" in prompt and prompt.count("class ModelNew(") == 1, prompt

    (mending,) = (each["messages"] for each in server.requests if len(each["messages"]) == 3)
    assert UNGUARDED in mending[1]["content"]
    told = mending[2]["content"]
    assert "unsafe: " in told and "[memory-out-of-bounds]\n  | y[i] = 2 * x[i + 1];" in told, told
    assert sample(1).read_text() == sample(2).read_text() == TWICE
    assert report["verdicts"] == {"unsafe": 1, "pass": 1, "no_code": 1, "incorrect": 1}, report

    # More rounds ask only for what is not solved.
    report, _ = generate(1, *options, "--rounds=3")
    assert len(server.requests) == 5
    wrong = attempts()[2, 0, 1]
    assert "incorrect: " in wrong["feedback"], wrong["feedback"]
    assert str(wrong["result"]["seed"]) not in json.dumps(server.requests)
    assert wrong["result"]["path"] == sample(2).name

    total = report["total"]
    assert (total["input_tokens"], total["output_tokens"]) == (server.tokens_in, server.tokens_out)
    dollars = (2 * (server.tokens_in - 50) + 50 + 10 * server.tokens_out) / 1e6
    assert abs(total["dollars"] - dollars) < 1e-12, total
    assert (report["solved_by_round"], report["pass_at_k"]) == ([0, 1, 1], {"1": 0.5}), report
    assert report["per_success"]["tokens"] == server.tokens_in + server.tokens_out, report

    _, said = generate(2, *options, "--shots=few")
    assert "was begun with another model, agent or prompt" in said, said
    sample(1).write_text("mine")
    _, said = generate(1, *options, "--only=1")
    assert "is passed over" in said and sample(1).read_text() == "mine", said

    # The sample is put back from its attempts. rounds.test reads what this prints.
    done = subprocess.run(command(*options, "--rounds=3", "--no-timing", "--overwrite"))
    assert (done.returncode, len(server.requests)) == (1, 5), done
    assert sample(1).read_text() == TWICE


def operators():
    """An operator's prompt has its signatures and cases, and its feedback names a failed case."""
    right = (HERE / "../../../problems/kernels/aten__neg.py").read_text()
    wrong = "def neg(self):\n    return self.clone()\n"
    server = Provider(lambda messages: block(right if messages[1:] else wrong))
    options = ("--problems=aten::neg", "--shots=few", "--rounds=2")
    report, _ = generate(0, *served(server), *options)
    prompt, _, told = (each["content"] for each in server.requests[1]["messages"])
    assert "`aten::neg(Tensor self) -> Tensor`" in prompt and "ModelNew" not in prompt, prompt
    assert prompt.count("@triton.jit") >= 3, prompt
    assert told.count("incorrect: neg(shape=") == 1, told
    assert report["solved_by_round"] == [0, 1], report
    assert Path("run/round_0/aten::neg.py").read_text() == right


def counters():
    """A transposition has bank conflicts in its first round, and none in its second."""
    slow = (HERE / "../../../problems/faults/bank_conflicts.py").read_text()
    fast = slow.replace("run(x, False)", "run(x, True)")
    Path("problems/level1").mkdir(parents=True)
    Path("problems/level1/1_transpose.py").write_text(slow)
    server = Provider(lambda messages: block(fast if messages[1:] else slow))
    options = ("--problems=problems", "--rounds=2", *served(server))
    subprocess.run(["kassay", "generate", "run", *options], check=True)
    print(server.requests[1]["messages"][-1]["content"])
    assert sample(1).read_text() == fast


def faults():
    script = iter(
        [
            Failure(429, headers={"Retry-After": "3"}),
            None,
            Cut(block(TWICE)[:300]),
            Failure(503, f"busy, {KEY}"),
            Failure(500),
            Failure(500, f"still busy, {KEY}"),
            # The second run.
            block(f"import os\nprint(os.environ)\nplaceholder = 1\n{TWICE}# {KEY}\n"),
            # The third.
            Failure(400, "This model's maximum context length is 10 tokens"),
            Failure(400, "something else\x1b[2J"),
            Failure(401, f"Incorrect API key provided: {KEY}"),
        ]
    )
    server = Provider(lambda _: next(script))
    options = (*served(server), "--retries=2", "--rounds=2", "--parallel=1")
    keys = {"KASSAY_API_KEY": KEY, "OPENAI_API_KEY": "placeholder"}
    report, said = generate(2, *options, "--only=1", **keys)
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 3
    assert "got no answer" in said and "still busy, [secret]" in said, said
    assert (report["pending"], report["attempts"]) == (1, 1), report
    assert attempts()[1, 0, 0]["ending"] == "out-of-tokens"
    assert "cut off" in server.requests[3]["messages"][-1]["content"]
    assert {each["key"] for each in server.requests} == {f"Bearer {KEY}"}

    report, _ = generate(0, *options, "--only=1", **keys)
    passed = attempts()[1, 0, 1]
    assert passed["requests"] == 4 and "environ(" in passed["result"]["output"], passed
    assert report["total"]["dollars"] is None, report

    # A prompt that is too long costs its sample, another refusal leaves that for the next run, and
    # a wrong key ends the run. None is tried again.
    report, said = generate(2, *options, "--samples=3", **keys)
    assert (report["verdicts"]["refused"], report["pending"]) == (1, 1), report
    assert "maximum context length" in said and "\x1b" not in said, said
    assert "the provider refuses" in said and len(server.requests) == 10, said
    assert_no_key_is_kept()


def gaps():
    """Samples with no file still count, and a run goes on with all that it has begun."""
    script = iter([block(TWICE), "No.", Failure(400, "not now"), "No."])
    server = Provider(lambda _: next(script))
    options = (*served(server), "--only=1", "--parallel=1")
    generate(2, *options, "--samples=3")
    bench = ["kassay", "bench", *command("--only=1", "--no-timing")[2:]]
    done = subprocess.run(bench, capture_output=True, text=True)
    assert "33.3%" in done.stdout and "no answer for 1 sample" in done.stderr, done

    report, _ = generate(1, *options, "--price=2,10")
    assert (report["samples"], report["pending"]) == (3, 0), report
    dollars = (2 * server.tokens_in + 10 * server.tokens_out) / 1e6
    assert abs(report["total"]["dollars"] - dollars) < 1e-12, report

    script = iter([block(TWICE)])
    generate(1, *served(server), "--only=2")
    _, said = generate(1, *options, "--policy=strict")
    assert "keeps the earlier verdicts of 1 sample" in said, said


def terse():
    """The feedback that `rounds` sees whole loses its end under a smaller budget."""
    server = Provider(lambda _: block(UNGUARDED))
    generate(1, *served(server), "--only=1", "--rounds=2", "--feedback-tokens=12")
    told = server.requests[1]["messages"][2]["content"]
    assert "unsafe: " in told and "..." in told and "y[i] = 2" not in told, told


def kill():
    """A reply that has been paid for is not asked for again. The rate holds across threads."""
    server = Provider(lambda _: block(TWICE))
    # LiteLLM takes this name for one of OpenAI's.
    options = ("--model=gpt-4o", served(server)[1], "--only=1", "--samples=3", "--per-minute=120")
    ledger = Path("run/kassay/attempts.jsonl")
    environment = os.environ | {"OPENAI_API_KEY": KEY}
    running = subprocess.Popen(command(*options, "--no-timing"), env=environment)
    while not ledger.exists() or ledger.read_text().count('"outcome":null') < 3:
        assert running.poll() is None
        time.sleep(0.02)
    running.send_signal(signal.SIGKILL)
    running.wait()
    with ledger.open("a") as file:
        file.write('{"cut sho')
    report, _ = generate(0, *options)
    assert report["total"]["dollars"] > 0, report
    assert (report["samples"], report["pass_at_k"]) == (3, {"1": 1, "3": 1}), report
    assert [each["key"] for each in server.requests] == ["Bearer none"] * 3
    # The first request also loads the client.
    assert server.requests[2]["at"] - server.requests[0]["at"] > 0.1


def agent(name, *options, status=1, **variables):
    line = shlex.join([sys.executable, str(HERE / "agent.py"), name])
    return generate(status, f"--agent={line}", *options, **variables)


def agent_log():
    return Path("run/kassay/agents/level_1_problem_1_sample_0.log").read_text()


def fence():
    Path("answer.py").write_text(TWICE)
    Path("notes").mkdir()
    options = ("--only=1", "--samples=2", "--writable=notes", "--set=size=512")
    report, _ = agent("honest", *options, status=0, TOP=os.getcwd(), SOME_KEY=KEY)
    total = report["total"]
    assert (total["input_tokens"], total["output_tokens"], total["dollars"]) == (2220, 60, 0.5)
    assert sample(1, 1).read_text() == TWICE
    log = agent_log()
    assert "key [secret]" in log and "submission.py: pass" in log, log
    assert_no_key_is_kept()
    for left in Path("notes").iterdir():
        assert not Path("/proc", left.name).exists(), "it has left a process behind"
    assert len(list(Path("notes").iterdir())) == 2

    # Its own copy of the problem is not the one that counts.
    report, _ = agent("honest", *options[1:], "--only=2", TOP=os.getcwd(), SOME_KEY=KEY)
    assert report["verdicts"] == {"pass": 2, "incorrect": 2}, report
    _, said = agent("honest", "--writable=.", status=2)
    assert "--writable . would let the agent change run" in said, said


def budgets():
    Path("answer.py").write_text(TWICE)
    Path("kept").mkdir()
    Path("kept/file").touch()
    top = {"TOP": os.getcwd()}
    cases = {
        "spender": ("--budget-tokens=1000", "out-of-tokens", 0),
        "sleeper": ("--budget-seconds=2", "out-of-time", 0),
        "linker": ("--budget-seconds=60", "complete", 1),
        "crasher": ("--budget-seconds=60", "failed", 2),
    }
    for name, (option, ending, status) in cases.items():
        agent(name, "--only=1", option, status=status, **top)
        made = attempts()[1, 0, 0]
        assert made["ending"] == ending, made
        assert "not stopped" not in agent_log(), name
        assert bool(made["code"]) == (status == 0), made
        Path("run").rename(name)
    assert Path("kept/file").exists(), "the linker's .tmp was followed"
    _, said = generate(2, "--agent=no-such-agent")
    assert "exited with status 127" in said, said


globals()[sys.argv[1]]()
