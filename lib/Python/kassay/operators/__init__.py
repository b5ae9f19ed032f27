"""Declares operators: a signature, a reference and a grid of cases. See docs/operators.md."""

from kassay.addresses import Addresses
from kassay.operators.calls import Call, OnHost
from kassay.operators.declarations import Library, Operator, Timed
from kassay.operators.tensors import lay_out, rand, randint, randn

__all__ = [
    "Addresses",
    "Call",
    "Library",
    "OnHost",
    "Operator",
    "Timed",
    "lay_out",
    "rand",
    "randint",
    "randn",
]
