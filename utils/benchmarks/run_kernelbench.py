"""Judges one submission with KernelBench's own evaluator, for eval_speed.py.

Several of these may run at once. They take turns on the GPU, and report how long they waited.
"""

import fcntl
import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock


class _Turns:
    def __init__(self, path: str) -> None:
        self._lock = open(path, "w")  # noqa: SIM115 - held until the process ends
        self.waited = 0.0

    def off_gpu(self, get_inputs: Callable[[], object]) -> Callable[[], object]:
        """Inputs are drawn on the CPU, and every use of the GPU that matters follows a draw."""

        def draw() -> object:
            fcntl.flock(self._lock, fcntl.LOCK_UN)
            inputs = get_inputs()
            start = time.monotonic()
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            self.waited += time.monotonic() - start
            return inputs

        return draw


def main() -> None:
    checkout, problem, submission, lock, output = sys.argv[1:]
    # Only generation needs these. Not importing them saves the evaluator a few seconds.
    sys.modules.update({name: mock.Mock() for name in ("dotenv", "openai", "litellm")})
    sys.path.insert(0, f"{checkout}/src")
    evaluator: Any = importlib.import_module("kernelbench.eval")

    turns = _Turns(lock)
    load = evaluator.load_original_model_and_inputs

    def load_taking_turns(*arguments: object) -> tuple[object, ...]:
        model, get_init_inputs, get_inputs = load(*arguments)
        return model, get_init_inputs, turns.off_gpu(get_inputs)

    evaluator.load_original_model_and_inputs = load_taking_turns
    result = evaluator.eval_kernel_against_ref(
        Path(problem).read_text(),
        Path(submission).read_text(),
        num_correct_trials=5,
        num_perf_trials=100,
        measure_performance=True,
        build_dir=f"{output}.build",
    )
    report = {"correct": result.correctness, "time_ms": result.runtime, "waited": turns.waited}
    Path(output).write_text(json.dumps({**report, "reference_ms": result.ref_runtime}))


if __name__ == "__main__":
    main()
