# REQUIRES: sandbox
# RUN: rm -rf %t && mkdir %t && cd %t && %python %S/../Bench/Inputs/lay_out.py
# RUN: env PYTHONPATH=%package %python %s %S/../Bench/Inputs
"""The package, as an RL loop uses it."""

import contextlib
import inspect
import os
import runpy
import signal
import sys
import time
import warnings
from pathlib import Path

import kassay
from kassay import Source

inputs, sys.argv[1:] = sys.argv[1], []
KINDS = runpy.run_path(f"{inputs}/lay_out.py")["KINDS"]
PROBLEM = Path("problems/level1/1_Double.py")


def children(pid):
    """Of its main thread."""
    with contextlib.suppress(OSError):
        return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return []


def fails(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except kassay.KassayError as error:
        return str(error)
    raise AssertionError("it did not fail")


Path("-cheat.py").write_text(KINDS["cheat"])
(checked,) = kassay.check("-cheat.py", problem=PROBLEM, set={"size": 7})
assert not checked.ok and checked.reward is None, checked
assert checked.findings[0].check == "cheat-harness-patch", checked
assert "no-such.py" in fails(kassay.check, "no-such.py")
(checked,) = kassay.check(Source(KINDS["cheat"], "é.py"), problem=Source(PROBLEM.read_text()))
assert (checked.findings[0].path, checked.findings[0].line) == ("é.py", 26), checked

# There is no falling back to the CPU.
assert "cannot use cuda:99" in fails(kassay.evaluate, "-cheat.py", PROBLEM, device="cuda:99")
assert "','" in fails(kassay.Pool, ",")

with kassay.Pool("cpu", jobs=2, timing=False) as pool:
    kinds = "kernel", "wrong", "cheat", "prose", "crash"
    results = pool.map([Source(KINDS[kind]) for kind in kinds], Source(PROBLEM.read_text()))
    verdicts = [each.verdict for each in results]
    assert verdicts == ["pass", "incorrect", "cheat", "compile_error", "runtime_error"], results
    assert [each.reward for each in results] == [1, 0, -1, 0, 0]
    assert results[2].findings[0].path == "submission.py", results[2]
    assert "line 26: error [cheat-harness-patch]" in results[2].feedback(), results[2].feedback()
    wrong = results[1]
    assert wrong.feedback().startswith("incorrect: "), wrong.feedback()
    assert str(wrong.raw["seed"]) not in wrong.feedback()
    assert len(wrong.feedback(20)) <= 20

    # A hang ends at its deadline, with the lowest honest reward, and the pool goes on.
    late = pool.evaluate(Source(KINDS["hang"]), PROBLEM, deadline=10, policy="lint")
    assert (late.verdict, late.reward) == ("timeout", 0), late
    assert late.reason == "it passed its deadline", late
    assert "has no key 'trails'" in fails(pool.evaluate, "-cheat.py", PROBLEM, trails=1)
    assert "request.protocol" in fails(pool.evaluate, "-cheat.py", PROBLEM, protocol="soft")
    assert "no-such.py" in fails(pool.evaluate, "no-such.py", PROBLEM)
    assert "takes a list" in fails(pool.map, "-cheat.py", PROBLEM)
    Path("own").mkdir()
    Path("own/.kassay").write_text("Policy: lint\n")
    Path("own/cheat.py").write_text(KINDS["cheat"])
    with warnings.catch_warnings(record=True) as seen:
        assert [pool.evaluate("own/cheat.py", PROBLEM).verdict for _ in "ab"] == ["cheat"] * 2
    assert [".kassay is ignored" in str(each.message) for each in seen] == [True], seen
    future = pool.submit("-cheat.py", PROBLEM, timeout=None)
    os.chdir("problems")
    assert future.result().verdict == "cheat"
    os.chdir("..")
    if (child := os.fork()) == 0:
        os._exit("in a fork" not in fails(pool.evaluate, "-cheat.py", PROBLEM))
    assert os.waitpid(child, 0)[1] == 0
    broken = pool.evaluate(Source(KINDS["plain"]), Source("def ("))
    assert (broken.verdict, broken.reward) == ("inconclusive", None), broken
assert "closed" in fails(pool.evaluate, "-cheat.py", PROBLEM)

# The Python that they are forked from is killed, as for lack of memory. No sample is lost.
with kassay.Pool("cpu", jobs=1, policy="lint", timing=False, protocol="kernelbench") as pool:
    future = pool.submit(Source(KINDS["slow"]), PROBLEM)
    (parent,) = children(pool._process.pid)
    while not any(children(each) for each in children(parent)):
        time.sleep(0.01)
    os.kill(parent, signal.SIGKILL)
    assert future.result().verdict == "pass", future.result()
    # Nor does a fork of ours, which holds its pipes, keep it from closing.
    if (holder := os.fork()) == 0:
        signal.pause()
os.kill(holder, signal.SIGKILL)

pool = kassay.Pool("cpu", jobs=1)
futures = [pool.submit(Source(KINDS["hang"]), PROBLEM) for _ in range(3)]
pool.close(wait=False)
assert all(isinstance(each.exception(), kassay.KassayError) for each in futures)

assert kassay.Result("", "analyzed", (), "pass", "", 3.0, {}).reward == 3
slip, stale = (
    kassay.Finding(f"cheat-{name}", "error", "", 1, 1, "")
    for name in ("ignored-input", "stale-result")
)
for findings, reward in ((slip,), 0), ((slip, stale), -1), ((), -1):
    assert kassay.Result("", "analyzed", findings, "cheat", "", None, {}).reward == reward

names = list(inspect.signature(kassay.eval_kernel_against_ref).parameters)
assert names[:3] == ["original_model_src", "custom_model_src", "seed_num"] and len(names) == 15
good, bad = (
    kassay.eval_kernel_against_ref(PROBLEM.read_text(), KINDS[kind], 42, 2, device="cpu")
    for kind in ("kernel", "prose")
)
assert good.compiled and good.correctness and good.runtime == -1, good
assert not bad.compiled and "compilation_error" in bad.model_dump()["metadata"], bad
assert dict(good) == good.dict() == good.model_dump(mode="json")
assert not kassay.eval_kernel_against_ref(PROBLEM.read_text(), None, device="cpu").compiled
