"""Gives Python's own constructs, in Triton's interpreter, the meaning that its compiler gives them.

The interpreter takes any block for true, so `and`, `or`, `not`, `min` and `max` would drop an
operand, and its loops count in Python's integers, which divide differently.
"""

import ast
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter

#: What a rewritten kernel calls this module. It gets all of the interpreter's globals.
_SELF = "_kassay_syntax"


def logical(is_and: bool, *operands: Callable[[], Any]) -> Any:
    """Only a constant cuts it short."""
    tensors = []
    for operand in operands:
        if isinstance(value := operand(), tl.tensor):
            tensors.append(value)
        elif bool(value) != is_and:
            return value
    join = tl.tensor.logical_and if is_and else tl.tensor.logical_or
    return functools.reduce(join, tensors) if tensors else value


def negate(value: Any) -> Any:
    return value == 0 if isinstance(value, tl.tensor) else not value


def extremum(function: Any, *args: Any, **kwargs: Any) -> Any:
    if function not in (min, max) or not any(isinstance(each, tl.tensor) for each in args):
        return function(*args, **kwargs)
    pairwise = functools.partial(tl.minimum if function is min else tl.maximum, **kwargs)
    return functools.reduce(pairwise, args)


def count(function: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
    steps = function(*args, **kwargs)
    is_wide = max(abs(steps.start), abs(steps.stop)) >= 2**31 or any(
        isinstance(bound, tl.tensor) and bound.dtype.primitive_bitwidth == 64 for bound in args
    )
    kind, held = (tl.int64, np.int64) if is_wide else (tl.int32, np.int32)
    return (tl.tensor(interpreter.TensorHandle(np.array([i], held), kind), kind) for i in steps)


def _call(name: str, at: ast.expr, *args: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name(_SELF, ast.Load()), name, ast.Load())
    keywords = at.keywords if isinstance(at, ast.Call) else []
    return ast.copy_location(ast.Call(function, list(args), keywords), at)


class _Rewriter(ast.NodeTransformer):
    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        nothing = ast.arguments([], [], None, [], [], None, [])
        operands = (ast.Lambda(nothing, each) for each in node.values)
        return _call("logical", node, ast.Constant(isinstance(node.op, ast.And)), *operands)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _call("negate", node, node.operand) if isinstance(node.op, ast.Not) else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in ("min", "max"):
            return _call("extremum", node, node.func, *node.args)
        return node

    def visit_For(self, node: ast.For) -> ast.For:
        self.generic_visit(node)
        steps = node.iter
        if isinstance(steps, ast.Call) and ast.unparse(steps.func).split(".")[-1] == "range":
            node.iter = _call("count", steps, steps.func, *steps.args)
        return node


class _Before:
    def __init__(self, theirs: ast.NodeTransformer) -> None:
        self._theirs = theirs

    def visit(self, tree: ast.AST) -> Any:
        return self._theirs.visit(_Rewriter().visit(tree))


def install() -> None:
    vars(interpreter)[_SELF] = sys.modules[__name__]
    rewriter = interpreter.FunctionRewriter
    rewriter.ast_transformer = _Before(rewriter.ast_transformer)
