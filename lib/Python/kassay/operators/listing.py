"""Prints the operators that a path declares, each as an OperatorSpec."""

import contextlib
import json
import math
import sys

import torch

from kassay import failures
from kassay.addresses import Addresses
from kassay.operators import loading, plans
from kassay.operators.calls import OnHost
from kassay.operators.declarations import Case, Operator

#: Of the small cases and of the large ones, for the static analysis.
_MAX_SMALL, _MAX_LARGE = 16, 3

_PROBLEM = """\
import torch
import triton
import triton.language as tl

def get_init_inputs():
    return []

def get_inputs():
    return [{inputs}]

class _Calls(torch.nn.Module):
    def forward(self, {names}):
        outcome = []
{calls}
        return outcome
"""
_CALL = """\
        if _function_{index} is not None:
            if _destinations:
                results = [{results}]
                _function_{index}({positional}*results)
            elif _positional:
                results = _function_{index}({positional})
            else:
                results = _function_{index}({usual})
            outcome.append(({kept}))"""


class _Calls:
    """Writes calls as Python of the plain kind that the analysis follows."""

    def __init__(self) -> None:
        self._inputs: list[str] = []
        self._names: dict[int, tuple[object, str]] = {}
        self._calls: list[str] = []
        self.has_tables = False

    def _tensor(self, tensor: torch.Tensor) -> str:
        if id(tensor) not in self._names:
            self._names[id(tensor)] = tensor, f"t{len(self._inputs)}"
            order = sorted(range(tensor.dim()), key=lambda axis: -tensor.stride()[axis])
            made = f"torch.ones({[tensor.shape[axis] for axis in order]}, dtype={tensor.dtype})"
            if plans.whole(tensor) is not tensor or not tensor.permute(order).is_contiguous():
                made = f"torch.ones({[plans.whole(tensor).numel()]}, dtype={tensor.dtype})"
                made += f".as_strided{[*tensor.shape], [*tensor.stride()], tensor.storage_offset()}"
            elif order != sorted(order):
                made += f".permute({[order.index(axis) for axis in range(tensor.dim())]})"
            self._inputs.append(made)
        return self._names[id(tensor)][1]

    def _spell(self, value: object) -> str:
        if isinstance(value, Addresses):
            self.has_tables = True
            return self._tensor(value.table)
        if isinstance(value, OnHost):
            return f"torch.tensor({value.tensor.tolist()}, dtype={value.tensor.dtype})"
        if isinstance(value, torch.Tensor):
            return self._tensor(value)
        if isinstance(value, list | tuple):
            return f"[{''.join(self._spell(each) + ', ' for each in value)}]"
        if isinstance(value, torch.device):
            return "torch.device('cuda')"
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        plain = (bool, int, float, complex, str, torch.dtype, torch.memory_format, torch.layout)
        return repr(value) if value is None or isinstance(value, plain) else "object()"

    def add(self, index: int, case: Case, returns: bool) -> None:
        call = case.draw()
        plan = plans.plan(case, call, returns)
        usual = [self._spell(each) for each in plan.args]
        usual += [f"{name}={self._spell(each)}" for name, each in plan.kwargs.items()]
        results = [
            f"torch.empty({[*s]}, dtype={t}, device='cuda')" for s, t in plan.results.values()
        ]
        kept = ["results"] * returns + [self._spell(plan.named[n]) for n in case.overload.writes]
        text = _CALL.format(
            index=index,
            results=", ".join(results),
            positional="".join(self._spell(each) + ", " for each in plan.named.values()),
            usual=", ".join(usual),
            kept="".join(each + ", " for each in kept),
        )
        self._calls.append(text)

    def text(self) -> str:
        names = ", ".join(name for _, name in self._names.values())
        return _PROBLEM.format(
            inputs=", ".join(self._inputs), names=names, calls="\n".join(self._calls)
        )


def _some(cases: list[Case], count: int) -> list[Case]:
    return cases[:: math.ceil(len(cases) / count) or 1]


def _check_writes(operator: Operator, case: Case) -> None:
    """An argument that is missing from `writes` would be held against the submission."""
    assert operator.reference
    plan = plans.plan(case, case.draw(), operator.returns)
    before = {
        name: [(tensor, tensor._version) for tensor in plans.tensors_in(value)]
        for name, value in plan.named.items()
        if name not in case.overload.writes
    }
    args, kwargs = plans.unwrap((plan.args, plan.kwargs), lambda each: each.tensors)
    # It may need a GPU. A run reports what it raises there.
    with contextlib.suppress(Exception):
        operator.reference(*args, **kwargs)
    written = {tensor.untyped_storage().data_ptr() for tensor in plans.tensors_in(plan.written)}
    for name, versions in before.items():
        if any(
            t._version != v and t.untyped_storage().data_ptr() not in written for t, v in versions
        ):
            raise ValueError(
                f"the reference of {operator.name} changes '{name}', which `writes` lacks"
            )


def _describe(operator: Operator) -> dict[str, object]:
    cases, overloads = operator.all_cases(), operator.overloads()
    if not cases:
        raise ValueError(f"{operator.name} has no cases; call its .cases(...)")
    if not overloads[0].required:
        raise ValueError(f"the first cases of {operator.name} must be required ones")
    if operator.reference and operator.runs_reference and not cases[0].workload:
        _check_writes(operator, cases[0])
    calls = _Calls()
    for index, overload in enumerate(overloads):
        own = [case for case in cases if case.overload.function == overload.function]
        share = max(_MAX_SMALL // len(overloads), 3)
        for case in _some([case for case in own if not case.large], share):
            # Inputs that only a missing library can make are no fault.
            with contextlib.suppress(*(() if operator.runs_reference else (ImportError,))):
                calls.add(index, case, operator.returns)
        for case in _some([case for case in own if case.large], _MAX_LARGE):
            # Drawing may take values, which are not to be had at this size.
            with contextlib.suppress(Exception), torch.device("meta"):
                calls.add(index, case, operator.returns)
    return {
        "name": operator.name,
        "description": operator.description,
        "policy": operator.policy,
        "functions": [
            {"name": each.function, "declaration": each.declaration, "required": each.required}
            for each in overloads
        ],
        "cases": [
            {
                "number": number,
                "name": case.name,
                "function": case.overload.function,
                "required": case.overload.required,
                "timed": case.timed,
                "large": case.large,
                "workload": case.workload,
            }
            for number, case in enumerate(cases, 1)
        ],
        "calls": calls.text(),
        "computes": operator.kind not in ("view", "allocate"),
        "canonical": operator.compare_as is not None,
        "tables": calls.has_tables,
    }


def _list(path: str) -> dict[str, object]:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return {"operators": [_describe(each) for each in loading.load(path).values()]}
    except Exception as error:
        return {"failure": failures.describe(error)[1]}


def main() -> None:
    """The arguments are the paths."""
    print(json.dumps([_list(path) for path in sys.argv[1:]]))
