"""An operator, as the referee and the players load it."""

import functools
import json
from collections.abc import Callable
from typing import Any

import torch

from kassay import drawing, trees
from kassay.operators import loading, plans, players
from kassay.operators.declarations import Case, Library, Operator
from kassay.operators.plans import Plan


def _computes(operator: Operator, case: Case, plan: Plan) -> bool:
    """Whether the call has anything to write. `reshape` has, for some of its arguments."""
    if operator.kind in ("view", "allocate"):
        return False
    if plan.written or not case.overload.may_alias:
        return True
    assert case.overload.reference
    given = {tensor.untyped_storage().data_ptr() for tensor in plans.tensors_in(plan.named)}
    result = case.overload.reference(*plan.args, **plan.kwargs)
    return any(t.untyped_storage().data_ptr() not in given for t in plans.tensors_in(result))


class Problem(drawing.Drawer):
    def __init__(self, options: str) -> None:
        super().__init__(options)
        #: Of the last case that was drawn: a CaseRules as JSON, and its arguments.
        self.rules = ""
        self._drawn: tuple[str, list[torch.Tensor]] = ("", [])
        self._computing: dict[int, bool] = {}

    @functools.cached_property
    def _operator(self) -> Operator:
        """A submission's player never asks, and so does not load the declarations."""
        return loading.load(self._options["path"])[self._options["operator"]]

    @functools.cached_property
    def _lacking(self) -> str | None:
        library = self._operator.library
        if library and self._options["device"]["kind"] != "cuda":
            return f"{library.name} takes an NVIDIA GPU"
        return library.lacking() if library else None

    @property
    def _library(self) -> Library | None:
        return None if self._lacking else self._operator.library

    def baseline(self) -> str:
        """A BaselineChoice as JSON."""
        if self._library:
            return json.dumps({"name": self._library.name})
        if not self._operator.runs_reference:
            return json.dumps({"lacking": f"it has no reference in PyTorch, and {self._lacking}"})
        return json.dumps({"name": "reference" if self._operator.reference else "pytorch"})

    def _inputs(self, case: int) -> list[object]:
        operator, chosen = self._operator, self._operator.all_cases()[case - 1]
        call = chosen.draw()
        plan = plans.plan(chosen, call, operator.returns)
        if case not in self._computing:
            self._computing[case] = _computes(operator, chosen, plan)
        allocates = operator.kind == "allocate"
        facts = {
            "strides": allocates,
            "canonical": allocates or operator.compare_as is not None,
            "tables": plans.has_tables(plan),
            "computes": self._computing[case],
        }
        self.rules = json.dumps(facts | call.rules)
        return [plan]

    def draw(self, options: str) -> tuple[str, list[torch.Tensor]]:
        self._drawn = ("", [])
        self._drawn = super().draw(options)
        return self._drawn

    def _canonical(self, outputs: trees.NamedTensors, plan: Plan) -> trees.NamedTensors:
        if self._operator.kind == "allocate":
            return []
        if not self._operator.compare_as:
            return outputs
        named = {
            "result" + name[6:] if name.partition("[")[0] == "output" else name: tensor
            for name, tensor in outputs
        }
        named = {name.removeprefix(plans.ARGUMENT): tensor for name, tensor in named.items()}
        arguments = plans.unwrap(plan.named, lambda each: each.tensors)
        shared = self._operator.compare_as(named, arguments)
        return [(name, shared[name].resolve_conj().resolve_neg()) for name in sorted(shared)]

    def canonical(self, outputs: trees.NamedTensors) -> trees.NamedTensors:
        (plan,) = trees.join(*self._drawn)
        assert isinstance(plan, Plan)
        return self._canonical(outputs, plan)

    def reference(self, how: str) -> torch.nn.Module:
        torch.set_grad_enabled(False)
        library = self._library.load() if self._library else None
        return players.Baseline(self._operator, library, self.device, self._canonical)

    def submission(self, how: str, options: str, build: Callable[[str], str]) -> Any:
        torch.set_grad_enabled(False)
        return players.Submission(json.loads(options), build, self.device, self._options["device"])
