"""An operator, and the grid of its cases."""

import dataclasses
import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, get_args

import torch

from kassay.operators.calls import Call

Kind = Literal["compute", "random", "view", "allocate"]
Outputs = dict[str, torch.Tensor]


@dataclasses.dataclass(frozen=True)
class Timed:
    """A value of an axis that is large enough to be timed. It is run only on a GPU."""

    value: Any


@dataclasses.dataclass(frozen=True)
class Library:
    """The real thing, which is the baseline wherever it can be run."""

    name: str
    #: Why it cannot be run on this machine's GPU, or None. It must not open the device.
    lacking: Callable[[], str | None]
    #: Returns the function, which takes what a submission's takes.
    load: Callable[[], Callable[..., Any]]


@dataclasses.dataclass(frozen=True)
class Overload:
    """One function that a submission defines."""

    function: str
    #: For a person to read.
    declaration: str
    signature: inspect.Signature
    reference: Callable[..., Any] | None
    writes: tuple[str, ...]
    required: bool
    #: Whether a result may be a view of an argument.
    may_alias: bool = False


@dataclasses.dataclass(frozen=True)
class Case:
    overload: Overload
    values: dict[str, Any]
    make: Callable[..., Call]
    timed: bool
    #: Too large for the CPU device.
    large: bool
    #: For one of SOL-ExecBench's, as JSON.
    workload: str | None = None

    @property
    def name(self) -> str:
        shown = (f"{axis}={value}".replace("torch.", "") for axis, value in self.values.items())
        return f"{self.overload.function}({', '.join(shown)})"

    def draw(self) -> Call:
        call: object = self.make(**self.values)
        if not isinstance(call, Call):
            raise TypeError(f"{self.name} is drawn as a {type(call).__name__}, and not as a Call")
        return call


def _all_pairs(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Few rows in which each value of an axis meets each value of every other."""
    if len(lengths) < 3:
        yield from map(list, itertools.product(*map(range, lengths)))
        return
    values = [(axis, value) for axis, length in enumerate(lengths) for value in range(length)]
    unmet = {pair for pair in itertools.combinations(values, 2) if pair[0][0] != pair[1][0]}
    while unmet:
        row = dict(min(unmet))
        for axis, length in enumerate(lengths):
            gains = [
                sum(tuple(sorted([(axis, value), other])) in unmet for other in row.items())
                for value in range(length)
            ]
            row.setdefault(axis, gains.index(max(gains)))
        unmet -= set(itertools.combinations(sorted(row.items()), 2))
        yield [row[axis] for axis in range(len(lengths))]


def _grid(axes: Mapping[str, Sequence[Any]]) -> Iterator[tuple[dict[str, Any], bool]]:
    small = {name: [v for v in axis if not isinstance(v, Timed)] for name, axis in axes.items()}
    large = {name: [v.value for v in axis if isinstance(v, Timed)] for name, axis in axes.items()}
    if empty := [name for name, axis in small.items() if not axis]:
        raise ValueError(f"the axis '{empty[0]}' has no value that is not Timed")
    for row in _all_pairs([len(axis) for axis in small.values()]):
        yield {name: small[name][index] for name, index in zip(small, row, strict=True)}, False
    if any(large.values()):
        timed = [large[name] or small[name][: None if name == "dtype" else 1] for name in axes]
        for chosen in itertools.product(*timed):
            yield dict(zip(axes, chosen, strict=True)), True


def _from_schema(name: str, overload: str, required: bool) -> Overload:
    function = getattr(getattr(torch.ops.aten, name), overload or "default")
    arguments, parameter = function._schema.arguments, inspect.Parameter
    parameters = [
        parameter(
            # As torch's own bindings spell a name that Python has taken.
            "from_" if each.name == "from" else each.name,
            parameter.KEYWORD_ONLY if each.kwarg_only else parameter.POSITIONAL_OR_KEYWORD,
            default=each.default_value if each.has_default_value() else parameter.empty,
        )
        for each in arguments
    ]
    return Overload(
        f"{name}_{overload}" if overload else name,
        str(function._schema),
        inspect.Signature(parameters, __validate_parameters__=False),
        function,
        tuple(each.name for each in arguments if each.alias_info and each.alias_info.is_write),
        required,
        any(each.alias_info for each in function._schema.returns),
    )


class Operator:
    """Named `source::name`. One of ATen's takes its signatures and its reference from torch.

    Any other has a `reference` in PyTorch, a `library`, or both. With a library alone, `reference`
    gives only the signature and the docstring, and `runs_reference` is False. `writes` names the
    arguments that a call changes. Unless it `returns`, what it returns is ignored.

    Where several outcomes are right, `compare_as(outputs, arguments)` gives what they share. Its
    outputs are named `result`, `result[0]` and so on, and as in `writes`; they may hold anything
    at all. Its arguments are by name, as they were before the call.
    """

    #: All that have been declared, by name.
    declared: ClassVar[dict[str, "Operator"]] = {}
    #: The policy, unless the user names another.
    policy = "strict"

    def __init__(
        self,
        name: str,
        reference: Callable[..., Any] | None = None,
        *,
        library: Library | None = None,
        runs_reference: bool = True,
        writes: Sequence[str] = (),
        returns: bool = True,
        kind: Kind = "compute",
        compare_as: Callable[[Outputs, dict[str, Any]], Outputs] | None = None,
    ) -> None:
        source, _, self._short_name = name.partition("::")
        if not source.isidentifier() or not self._short_name.isidentifier():
            raise ValueError(f"an operator's name is like source::name, not '{name}'")
        if not reference and source != "aten":
            raise ValueError(f"{name} has no reference")
        if kind not in get_args(Kind):
            raise ValueError(f"a kind is one of {', '.join(get_args(Kind))}, not '{kind}'")
        self.name, self.reference, self.library = name, reference, library
        self.runs_reference, self.returns = runs_reference, returns
        self.kind, self.compare_as = kind, compare_as
        self._writes = tuple(writes)
        self._grids: list[tuple[Callable[..., Call], str, bool, dict[str, Sequence[Any]]]] = []
        self._cases: list[Case] = []
        Operator.declared[name] = self

    def cases(
        self,
        make: Callable[..., Call],
        overload: str = "",
        /,
        *,
        required: bool = True,
        **axes: Sequence[Any],
    ) -> "Operator":
        """`make` takes a value of each axis, and draws a call's arguments.

        Each value meets each of every other axis in some case. Those that are `Timed` meet each
        other, every `dtype`, and the first value of the rest. An `overload` of ATen's that is not
        `required` is judged if the submission defines it, and never timed.
        """
        self._grids.append((make, overload, required, axes))
        return self

    def _overload(self, overload: str, required: bool) -> Overload:
        if not self.reference:
            return _from_schema(self._short_name, overload, required)
        signature = inspect.signature(self.reference)
        if unknown := set(self._writes) - set(signature.parameters):
            raise ValueError(f"{self.name} has no argument '{min(unknown)}' to write")
        return Overload(
            self._short_name,
            f"{self._short_name}{signature}",
            signature,
            self.reference if self.runs_reference else None,
            self._writes,
            required=True,
        )

    @property
    def description(self) -> str:
        if self.reference:
            return inspect.getdoc(self.reference) or ""
        return f"It does what torch.ops.aten.{self._short_name} does."

    def overloads(self) -> list[Overload]:
        return list({case.overload.function: case.overload for case in self.all_cases()}.values())

    def all_cases(self) -> list[Case]:
        if not self._cases:
            for make, name, required, axes in self._grids:
                overload = self._overload(name, required)
                self._cases += [
                    Case(overload, values, make, timed, large=timed)
                    for values, timed in _grid(axes)
                    if required or not timed
                ]
        return self._cases
