"""Stands in for torch.utils.cpp_extension, and has kassay do the building."""

import functools
import importlib.machinery
import importlib.util
import json
import os
import sys
import types
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import torch

from kassay.failures import BuildError

_REAL_NAME = "torch.utils.cpp_extension"
_Texts = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


def import_library(name: str, path: str) -> types.ModuleType:
    loader = importlib.machinery.ExtensionFileLoader(name, path)
    spec = importlib.machinery.ModuleSpec(name, loader, origin=path)
    module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _listed(texts: _Texts) -> list[str]:
    if isinstance(texts, str | os.PathLike):
        return [os.fspath(texts)]
    return [os.fspath(text) for text in texts or ()]


def _wire(texts: _Texts) -> list[dict[str, str]]:
    return [{"text": text} for text in _listed(texts)]


@functools.cache
def _real() -> types.ModuleType:
    """torch's own module, which takes a fifth of a second to import."""
    path = os.path.join(os.path.dirname(torch.utils.__file__), "cpp_extension.py")
    spec = importlib.util.spec_from_file_location(_REAL_NAME, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Builder:
    """`load` and `load_inline` take their arguments in the order that torch's do."""

    def __init__(self, service: Callable[[str], str], directory: str) -> None:
        self._service = service
        self._directory = directory
        self._built: dict[str, object] = {}
        self._imported: Counter[str] = Counter()

    def _find(self, paths: _Texts) -> list[str]:
        """A relative path is one that the submission has just written, or one beside it."""
        return [
            os.path.abspath(path if os.path.exists(path) else os.path.join(self._directory, path))
            for path in _listed(paths)
        ]

    def load_inline(
        self,
        name: str,
        cpp_sources: _Texts,
        cuda_sources: _Texts = None,
        sycl_sources: _Texts = None,
        functions: _Texts = None,
        *rest: object,
        **options: Any,
    ) -> object:
        options = _named("load_inline", rest, options)
        no_headers = options.get("no_implicit_headers", False)
        spec = {
            "cpp_sources": _wire(cpp_sources),
            "cuda_sources": _wire(cuda_sources or None),
            "functions": None if functions is None else _wire(functions),
            "implicit_headers": not no_headers,
        }
        given = (_listed(cpp_sources), _listed(cuda_sources or None), sycl_sources, functions)
        return self._build("load_inline", name, given, options, spec, bool(cuda_sources))

    def load(self, name: str, sources: _Texts, *rest: object, **options: Any) -> object:
        options = _named("load", rest, options)
        files = self._find(sources)
        has_cuda = any(path.endswith((".cu", ".cuh")) for path in files)
        return self._build("load", name, (files,), options, {"files": _wire(files)}, has_cuda)

    def _build(
        self,
        function: str,
        name: str,
        given: tuple[object, ...],
        options: dict[str, Any],
        sources: dict[str, Any],
        has_cuda: bool,
    ) -> object:
        options["extra_include_paths"] = self._find(options.get("extra_include_paths"))
        # The only folder that it could write is the default one.
        options["build_directory"] = None
        architectures = os.environ.get("TORCH_CUDA_ARCH_LIST", "")
        is_module = bool(options.get("is_python_module", True))
        spec = {
            **sources,
            "name": name,
            "cflags": _wire(options.get("extra_cflags")),
            "cuda_cflags": _wire(options.get("extra_cuda_cflags")),
            "ldflags": _wire(options.get("extra_ldflags")),
            "include_paths": _wire(options["extra_include_paths"]),
            "specific_architectures": architectures if "a" in architectures else "",
            "with_cuda": has_cuda or bool(options.get("with_cuda")),
            "is_python_module": is_module,
        }
        request = json.dumps(spec)
        if request not in self._built:
            fallback = functools.partial(_with_nvcc, function, name, given, options)
            self._built[request] = self._obtain(request, name, is_module, fallback)
        return self._built[request]

    def _obtain(
        self, request: str, name: str, is_module: bool, fallback: Callable[[bool, str], object]
    ) -> object:
        try:
            reply = json.loads(self._service(request))
            if reply["errors"]:
                raise BuildError(f"Error building extension '{name}': {reply['errors']}")
            if not reply["library"]:
                return fallback(reply["with_lines"], reply["cudnn"])
        finally:
            # Starts the submission's clock again.
            self._service("")
        if is_module:
            # pybind11 3 answers a name that it knows with the module that it made before. torch
            # renames the extension; a package in front does as much, and keeps its PyInit_ symbol.
            version = self._imported[name]
            self._imported[name] += 1
            return import_library(f"v{version}.{name}" if version else name, reply["library"])
        torch.ops.load_library(reply["library"])
        return reply["library"]


_OPTIONS = (
    "extra_cflags",
    "extra_cuda_cflags",
    "extra_sycl_cflags",
    "extra_ldflags",
    "extra_include_paths",
    "build_directory",
    "verbose",
    "with_cuda",
    "with_sycl",
    "is_python_module",
)
_FURTHER_OPTIONS = {
    "load": ("is_standalone", "keep_intermediates"),
    "load_inline": (
        "with_pytorch_error_handling",
        "keep_intermediates",
        "use_pch",
        "no_implicit_headers",
    ),
}


def _named(function: str, rest: tuple[object, ...], options: dict[str, Any]) -> dict[str, Any]:
    """All the options by name, with the errors that Python gives for torch's signature."""
    names = (*_OPTIONS, *_FURTHER_OPTIONS[function])
    if len(rest) > len(names):
        raise TypeError(f"{function}() got too many positional arguments")
    if unknown := options.keys() - names:
        raise TypeError(f"{function}() got an unexpected keyword argument '{min(unknown)}'")
    placed = dict(zip(names, rest, strict=False))
    if twice := options.keys() & placed.keys():
        raise TypeError(f"{function}() got multiple values for argument '{min(twice)}'")
    return placed | options


@functools.cache
def _plain_names(cudnn: str) -> str:
    """A folder with such links as -lcudart needs, which NVIDIA's wheels and containers lack."""
    import pathlib
    import tempfile

    folder = pathlib.Path(tempfile.mkdtemp())
    roots = cudnn, _real().CUDA_HOME or folder
    libraries = [each for root in roots for each in pathlib.Path(root).glob("lib/lib*.so.*")]
    loaded = pathlib.Path("/proc/self/maps").read_text(errors="replace").split()
    libraries += [pathlib.Path(each) for each in loaded if "/libcuda.so." in each]
    for library in libraries:
        if not (link := folder / (library.name.partition(".so.")[0] + ".so")).exists():
            link.symlink_to(library)
    return str(folder)


def _with_nvcc(
    function: str,
    name: str,
    given: tuple[object, ...],
    options: dict[str, Any],
    with_lines: bool,
    cudnn: str,
) -> object:
    # Quiet, so that the compiler's messages are in the exception; and with no precompiled header,
    # which torch would write among its own files.
    options = {**options, "verbose": False}
    options.pop("use_pch", None)
    options["extra_ldflags"] = [*_listed(options.get("extra_ldflags")), f"-L{_plain_names(cudnn)}"]
    options["extra_include_paths"] = [
        *_listed(options["extra_include_paths"]),
        f"{cudnn}/include",
    ]
    if with_lines:
        options["extra_cuda_cflags"] = [*(options.get("extra_cuda_cflags") or []), "-lineinfo"]
    try:
        return getattr(_real(), function)(name, *given, **options)
    except RuntimeError as error:
        lines = str(error).splitlines()
        if any(line.split(":")[1:2] == [" cannot find -lcuda"] for line in lines):
            raise RuntimeError("-lcuda takes the NVIDIA driver") from None
        signs = "error", "fatal", "cannot find", "undefined reference"
        causes = [line for line in lines[1:] if any(sign in line for sign in signs)]
        raise BuildError(
            "\n".join([f"Error building extension '{name}':", *(causes or lines)])
        ) from None


def install(service: Callable[[str], str], directory: str, device: dict[str, Any]) -> Builder:
    """A process that loads its submission again keeps what it has built."""
    if known := vars(sys.modules.get(_REAL_NAME, sys)).get("_builder"):
        assert isinstance(known, Builder)
        return known
    builder = Builder(service, directory)
    module = types.ModuleType(_REAL_NAME)

    def real_attribute(name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(_real(), name)

    vars(module).update(
        load=builder.load,
        load_inline=builder.load_inline,
        _builder=builder,
        __getattr__=real_attribute,
    )
    sys.modules[_REAL_NAME] = vars(torch.utils)["cpp_extension"] = module
    major, minor = divmod(device["architecture"] or 90, 10)
    os.environ["TORCH_CUDA_ARCH_LIST"] = f"{major}.{minor}"
    return builder
