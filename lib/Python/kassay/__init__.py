"""KernelAssay from Python. docs/python.md is the manual.

The package also holds what kassay itself runs in Python, many times a second, so the names below
are imported only when they are asked for.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kassay.commands import KassayError, check
    from kassay.given import Source
    from kassay.kernelbench import KernelExecResult, eval_kernel_against_ref
    from kassay.pool import Options, Pool, evaluate
    from kassay.results import Finding, Result

__all__ = [
    "Finding",
    "KassayError",
    "KernelExecResult",
    "Options",
    "Pool",
    "Result",
    "Source",
    "check",
    "eval_kernel_against_ref",
    "evaluate",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            from kassay import commands, kernelbench, pool, results

            for module in commands, kernelbench, pool, results:
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module 'kassay' has no attribute '{name}'")
