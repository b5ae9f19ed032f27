"""Asks NVRTC, and Clang with HIP's headers, which kernels they build."""

import ctypes
import re
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from corpus import doctor

#: Takes a source, and returns the log of its errors, or None if it builds.
Compiler = Callable[[str], str | None]


class Nvrtc:
    def __init__(self, library: Path | None = None, includes: Sequence[Path] = ()) -> None:
        """By default, that of kassay's installation."""
        parts = doctor()
        path = library or Path(parts["NVRTC"])
        for builtins in path.parent.glob("libnvrtc-builtins.so*"):
            ctypes.CDLL(str(builtins))
        self._library = ctypes.CDLL(str(path))
        headers = Path(parts["CUDA headers"].split(" at ", 1)[1], "include")
        self._includes = includes or (headers, headers / "cccl")

    def __call__(self, target: str, source: str) -> str | None:
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        self._library.nvrtcCreateProgram(
            ctypes.byref(program), source.encode(), b"cases.cu", 0, None, None
        )
        options = [f"-arch={target}", "-std=c++17", "-w", *(f"-I{i}" for i in self._includes)]
        failed = self._library.nvrtcCompileProgram(
            program, len(options), (ctypes.c_char_p * len(options))(*map(str.encode, options))
        )
        self._library.nvrtcGetProgramLogSize(program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        self._library.nvrtcGetProgramLog(program, log)
        self._library.nvrtcDestroyProgram(ctypes.byref(program))
        return log.value.decode(errors="replace") if failed else None


def hipcc(clang: str, headers: Path | None, target: str, source: str) -> str | None:
    """After torch's hipify, as `load_inline` does on ROCm."""
    # Without the headers, every kernel would count as one that does not build.
    if not (headers and (headers / "hip/hip_runtime.h").is_file()):
        raise SystemExit(f"{target} needs --hip, the folder with hip/hip_runtime.h")
    from torch.utils.hipify.hipify_python import PYTORCH_MAP, RE_PYTORCH_PREPROCESSOR

    source = RE_PYTORCH_PREPROCESSOR.sub(lambda found: str(PYTORCH_MAP[found[0]]), source)
    command = [
        clang, "-xhip", "--cuda-device-only", f"--offload-arch={target}", "-nogpuinc", "-nogpulib",
        "-include__clang_hip_runtime_wrapper.h", "-includehip/hip_runtime.h", f"-I{headers}",
        "-D__HIP_PLATFORM_AMD__", "-std=c++17", "-O1", "-w", "-ferror-limit=0", "-c",
        "--no-gpu-bundle-output", "-S", "-Xclang", "-emit-obj", "-o/dev/null", "-",
    ]  # fmt: skip
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    return done.stderr.replace("<stdin>", "cases.cu") if done.returncode else None


def assemble(headers: str, kernels: dict[int, str]) -> str:
    """Kernel N is called kN, and the Mth of them is on line 10 + M."""
    includes = [f"#include <{name}>" for name in headers.split()]
    lines = [kernel.replace("NAME", f"k{number}") for number, kernel in kernels.items()]
    return "\n".join([*includes, *[""] * (9 - len(includes)), *lines, ""])


def accepted(compiler: Compiler, headers: str, kernels: dict[int, str]) -> set[int]:
    """Drops the kernels that an error points at, and otherwise bisects."""
    log = compiler(assemble(headers, kernels)) if kernels else None
    if log is None or len(kernels) == 1:
        return set(kernels) if log is None else set()
    blamed = {int(n) - 10 for n in re.findall(r"cases\.cu[(:](\d+)[):\d]*: (?:fatal )?error", log)}
    rest = [item for place, item in enumerate(kernels.items()) if place not in blamed]
    halves = [rest] if len(rest) < len(kernels) else [rest[::2], rest[1::2]]
    return set().union(*(accepted(compiler, headers, dict(half)) for half in halves))
