"""Loads a KernelBench problem and builds its models and inputs."""

import json
import linecache
import os
import random
import sys
import tempfile
import types
from collections.abc import Callable
from typing import Any

import torch

from kassay import extensions, failures, sources, trees

_DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


def seed(value: int) -> None:
    # torch.manual_seed would import torch._dynamo, which takes a second.
    torch.default_generator.manual_seed(value)
    torch.cuda.manual_seed(value)
    random.seed(value)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(value % 2**32)


def _execute(path: str, module: types.ModuleType, overrides: list[str]) -> None:
    failures.user_files.add(path)
    text = sources.read_text(path)
    # Triton reads a kernel's source back through here.
    linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
    module.__file__ = path
    sys.modules[module.__name__] = module
    sys.path.append(os.path.dirname(path))
    code = compile(sources.parse(text, path, overrides), path, "exec", dont_inherit=True)
    exec(code, vars(module))


def _definition(module: types.ModuleType, name: str) -> Any:
    if name not in vars(module):
        raise failures.BuildError(f"{module.__file__} does not define '{name}'")
    return vars(module)[name]


def _move_in() -> None:
    """Points every cache at the working directory, the one place that the player can write."""
    scratch = os.getcwd()
    os.environ.update(HOME=scratch, TMPDIR=scratch, XDG_CACHE_HOME=scratch, USER="nobody")
    os.environ["TORCH_EXTENSIONS_DIR"] = os.path.join(scratch, "extensions")
    tempfile.tempdir = scratch


def state(model: torch.nn.Module) -> trees.NamedTensors:
    named = [*model.named_parameters(), *model.named_buffers()]
    return [
        (name, tensor)
        for name, tensor in named
        if not torch.nn.parameter.is_lazy(tensor) and tensor.layout is torch.strided
    ]


class _Adapted(torch.nn.Module):
    """The reference's weights, under their own names, with an extension's forward."""

    def __init__(self, reference: torch.nn.Module, call: Callable[..., object]) -> None:
        super().__init__()
        vars(self).update(vars(reference))
        vars(self)["forward"] = call


class Problem:
    """`options` is a ProblemOptions as JSON."""

    def __init__(self, options: str) -> None:
        self._options = json.loads(options)
        self.device = torch.device("cpu" if self._options["device"]["kind"] == "cpu" else "cuda:0")
        self._dtype = _DTYPES.get(self._options["precision"])
        self._module = types.ModuleType("kassay_model")
        _execute(self._options["path"], self._module, self._options["overrides"])
        self._model = _definition(self._module, "Model")
        self._get_inputs = _definition(self._module, "get_inputs")
        seed(self._options["weight_seed"])
        skeleton, tensors = trees.split(_definition(self._module, "get_init_inputs")())
        self._init_inputs = trees.join(skeleton, self._place(tensors))

    def _cast(self, tensor: torch.Tensor) -> torch.Tensor:
        """Integers are labels or indices, and fp8 is a format that the problem chose."""
        castable = tensor.is_floating_point() and tensor.element_size() > 1
        return tensor.to(self._dtype) if castable and self._dtype else tensor

    def _place(self, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
        """Moves and casts whole storages, so that views of one stay views of one."""
        storages: dict[tuple[int, torch.dtype], torch.Tensor] = {}
        placed = []
        for tensor in tensors:
            storage = tensor.untyped_storage()
            key = (storage.data_ptr(), tensor.dtype)
            if key not in storages:
                whole = tensor.as_strided((storage.nbytes() // tensor.element_size(),), (1,), 0)
                storages[key] = self._cast(whole.to(self.device))
            layout = (tensor.shape, tensor.stride(), int(tensor.storage_offset()))
            placed.append(storages[key].as_strided(*layout))
        return placed

    def _build(self, cls: Callable[..., torch.nn.Module]) -> torch.nn.Module:
        torch.set_grad_enabled(False)
        # On the CPU, whose generator gives one large draw the values of two small ones. Models
        # that split or merge layers rely on that.
        seed(self._options["weight_seed"])
        model = cls(*self._init_inputs)
        model = model.to(self.device)
        if self._dtype:
            model._apply(self._cast)
        if self._options["mode"] == "eval":
            model.eval()
        return model

    def draw(self, value: int) -> tuple[str, list[torch.Tensor]]:
        seed(value)
        with torch.device("cpu" if self._options["exact_seeds"] else self.device):
            skeleton, tensors = trees.split(list(self._get_inputs()))
        return skeleton, self._place(tensors)

    def reference(self) -> torch.nn.Module:
        return self._build(self._model)

    def submission(self, options: str, build: Callable[[str], str]) -> torch.nn.Module:
        """`options` is a SubmissionOptions as JSON."""
        chosen = json.loads(options)
        path, entry = chosen["path"], chosen["entry"]
        _move_in()
        builder = extensions.install(build, os.path.dirname(path), self._options["device"])
        if chosen["native"]:
            return self._adapt(builder.load(entry, [path]), chosen["adapter"])
        # As in KernelBench, it sees the problem's globals. They are this process's own copy.
        vars(self._module).pop(entry, None)
        _execute(path, self._module, [])
        return self._build(_definition(self._module, entry))

    def _adapt(self, extension: Any, adapter_path: str) -> torch.nn.Module:
        model = self.reference()
        if not adapter_path:
            return _Adapted(model, extension.forward)
        adapter = types.ModuleType("kassay_adapter")
        _execute(adapter_path, adapter, [])
        forward = _definition(adapter, "forward")
        return _Adapted(model, lambda *inputs: forward(extension, model, *inputs))
