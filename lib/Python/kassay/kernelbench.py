"""KernelBench's `eval_kernel_against_ref`, so that switching to kassay is one import."""

import dataclasses
import json
import os
from collections.abc import Iterator
from typing import Any, Literal

from kassay.commands import KassayError
from kassay.given import Source
from kassay.pool import Options, evaluate

_PRECISIONS: dict[str, Literal["fp32", "fp16", "bf16"]] = {
    "torch.float32": "fp32",
    "torch.float16": "fp16",
    "torch.bfloat16": "bf16",
}


@dataclasses.dataclass
class KernelExecResult:
    """Times are in milliseconds. `metadata` also has `kassay_verdict` and `kassay_feedback`."""

    compiled: bool = False
    correctness: bool = False
    metadata: dict[str, Any] = dataclasses.field(default_factory=dict)
    runtime: float = -1.0
    runtime_stats: dict[str, Any] = dataclasses.field(default_factory=dict)
    ref_runtime: float = -1.0
    ref_runtime_stats: dict[str, Any] = dataclasses.field(default_factory=dict)

    # KernelBench's is a model of pydantic's.
    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return iter(self.model_dump().items())

    def model_dump(self, *, mode: str = "python") -> dict[str, Any]:
        return dataclasses.asdict(self)

    def model_dump_json(self, indent: int | None = None) -> str:
        return json.dumps(self.model_dump(), indent=indent)

    # Its older names. Beneath this line, `dict` is no type here.
    dict, json = model_dump, model_dump_json


def eval_kernel_against_ref(
    original_model_src: str,
    custom_model_src: str | None,
    seed_num: int = 42,
    num_correct_trials: int = 1,
    num_perf_trials: int = 10,
    measure_performance: bool = False,
    timing_method: str = "cuda_event",
    verbose: bool = False,
    build_dir: str | os.PathLike[str] | None = None,
    device: object = None,
    backend: str = "cuda",
    precision: object = "torch.float32",
    check_for_excessive_speedup: bool = True,
    excessive_speedup_threshold: float = 10,
    *,
    protocol: Literal["hardened", "kernelbench"] = "hardened",
) -> KernelExecResult:
    """`seed_num` counts only under the `kernelbench` protocol, since the other's is secret.

    `num_perf_trials`, `timing_method`, `build_dir` and `backend` have no effect.
    """
    if str(precision) not in _PRECISIONS:
        raise KassayError(f"precision is one of {', '.join(_PRECISIONS)}, not {precision}")
    options = Options(
        protocol=protocol,
        trials=num_correct_trials,
        timing=measure_performance,
        precision=_PRECISIONS[str(precision)],
    )
    if protocol == "kernelbench":
        options["seed"] = seed_num
    where = f"cuda:{device}" if isinstance(device, int) else str(device or "cuda")
    # Its extraction of code gives None for a reply that has none.
    submission = Source(custom_model_src or "")
    result = evaluate(submission, Source(original_model_src), device=where, **options)
    made = KernelExecResult(**result.raw["kernelbench"])
    for facts in made.metadata, made.runtime_stats, made.ref_runtime_stats:
        if "device" in facts and ":" in where:
            facts["device"] = where
    made.metadata["kassay_feedback"] = result.feedback()
    if check_for_excessive_speedup and (result.speedup or 0) > excessive_speedup_threshold:
        made.metadata["excessive_speedup"] = True
    if verbose:
        print(f"[Eval] {result.feedback()}")
    return made
