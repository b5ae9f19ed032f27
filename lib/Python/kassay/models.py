"""Loads a KernelBench problem and builds its models and inputs."""

import contextlib
import copy
import functools
import importlib
import json
import os
import types
from collections.abc import Callable
from typing import Any

import torch

from kassay import construction, drawing, extensions, modules, precision, randomness, trees


class _Adapted(torch.nn.Module):
    """The reference's weights, under their own names, with an extension's forward."""

    def __init__(self, reference: torch.nn.Module, call: Callable[..., object]) -> None:
        super().__init__()
        vars(self).update(vars(reference))
        vars(self)["forward"] = call


class _Idle(torch.nn.Module):
    """Takes the host's way into any model, and launches nothing."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.empty_like(x)


def idle_call(device: torch.device) -> Callable[[], object]:
    return functools.partial(_Idle(), torch.empty(1, device=device))


def load(options: str) -> Any:
    """A problem of either kind. `options` is a ProblemOptions as JSON."""
    if json.loads(options)["operator"]:
        return importlib.import_module("kassay.operators.problem").Problem(options)
    return Problem(options)


class Problem(drawing.Drawer):
    def __init__(self, options: str) -> None:
        super().__init__(options)
        self._module = types.ModuleType("kassay_model")
        randomness.seed(self._options["weight_seed"])
        modules.execute(self._options["path"], self._module, self._options["overrides"])
        self._model = modules.definition(self._module, "Model")
        self._get_inputs = modules.definition(self._module, "get_inputs")
        randomness.seed(self._options["weight_seed"])
        given = list(modules.definition(self._module, "get_init_inputs")())
        # A function or a layer stays as it is, and a layer moves with the model that holds it.
        skeleton, tensors = trees.split([None if callable(each) else each for each in given])
        placed = zip(given, trees.join(skeleton, self._place(tensors)), strict=True)
        self._init_inputs = [each if callable(each) else moved for each, moved in placed]
        self._submission: Callable[[str], torch.nn.Module] | None = None
        #: What the latest model needs of torch, which ends when the next is built.
        self._settings = contextlib.ExitStack()

    @property
    def definitions(self) -> dict[str, Any]:
        return vars(self._module)

    def _inputs(self, case: int) -> list[object]:
        return list(self._get_inputs())

    def _build(self, cls: Callable[..., torch.nn.Module], options: str) -> torch.nn.Module:
        """`options` is a Construction as JSON."""
        how = json.loads(options)
        self._settings.close()
        torch.set_grad_enabled(False)
        rates = [] if how["dropout"] else how["traits"]["dropout_rates"]
        if not how["dropout"]:
            self._settings.enter_context(randomness.no_dropout())
        arguments = [0.0 if type(a) is float and a in rates else a for a in self._init_inputs]
        # A constructor may change its arguments.
        arguments = copy.deepcopy(arguments)
        mover = construction.Mover(how, self._options["weight_seed"])
        # On the CPU, whose generator gives one large draw the values of two small ones. Models
        # that split or merge layers rely on that.
        randomness.seed(self._options["weight_seed"])
        place = torch.device(self.device) if how["on_device"] else contextlib.nullcontext()
        with mover.constructing(), place:
            model = cls(*arguments)
        if self._options["mode"] == "eval":
            model.eval()
        mover.finish(model)
        if how["zero_attributes"]:
            randomness.zero_rates(model, rates)
        model = model.to(self.device)
        if self._dtype:
            model._apply(self._cast)
            for _, held in construction.attributes(model):
                held.data = self._cast(held)
        if how["baseline"] == "tf32":
            self._settings.enter_context(precision.matmul_tf32())
        elif how["baseline"] == "compile":
            # Its pool of workers would outlive a process that is killed.
            os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
            model.compile()
        return model

    def reference(self, how: str) -> torch.nn.Module:
        return self._build(self._model, how)

    def submission(self, how: str, options: str, build: Callable[[str], str]) -> torch.nn.Module:
        """`options` is a SubmissionOptions as JSON."""
        if not self._submission:
            self._submission = self._import(json.loads(options), build)
        return self._submission(how)

    def _import(
        self, chosen: dict[str, Any], build: Callable[[str], str]
    ) -> Callable[[str], torch.nn.Module]:
        path, entry = chosen["path"], chosen["entry"]
        builder = extensions.install(build, os.path.dirname(path), self._options["device"])
        if chosen["native"]:
            return self._adapt(builder.load(entry, [path]), chosen["adapter"])
        # As in KernelBench, it sees the problem's globals. They are this process's own copy.
        vars(self._module).pop(entry, None)
        problem, overrides = self._options["path"], self._options["overrides"]
        modules.execute(path, self._module, overrides, problem, chosen["unfenced"])
        return functools.partial(self._build, modules.definition(self._module, entry))

    def _adapt(self, extension: Any, adapter_path: str) -> Callable[[str], torch.nn.Module]:
        if not adapter_path:
            return lambda how: _Adapted(self.reference(how), extension.forward)
        adapter = types.ModuleType("kassay_adapter")
        modules.execute(adapter_path, adapter, [])
        forward = modules.definition(adapter, "forward")

        def adapted(how: str) -> torch.nn.Module:
            model = self.reference(how)
            return _Adapted(model, functools.partial(forward, extension, model))

        return adapted
