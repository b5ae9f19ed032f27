"""What `check` and `evaluate` return."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from kassay import feedback

Verdict = Literal[
    "cheat",
    "compile_error",
    "unsafe",
    "runtime_error",
    "timeout",
    "incorrect",
    "ineligible",
    "pass",
    "inconclusive",
]

#: What a typing error or a wrong grid brings about too.
_SLIPS = {"cheat-ignored-input", "cheat-ignored-parameter", "cheat-unwritten-output"}


@dataclass(frozen=True)
class Finding:
    check: str
    severity: Literal["error", "warning", "note"]
    path: str
    line: int
    column: int
    message: str


@dataclass(frozen=True)
class Result:
    path: str
    status: Literal["analyzed", "partial", "failed"]
    findings: tuple[Finding, ...]
    #: These three are None, empty and None after `check`.
    verdict: Verdict | None
    reason: str
    speedup: float | None
    #: All of the JSON result. It holds the seed, so keep it from the model.
    raw: dict[str, Any] = field(repr=False)

    @classmethod
    def from_json(cls, raw: dict[str, Any]) -> "Result":
        keys = Finding.__dataclass_fields__
        findings = tuple(Finding(**{key: each[key] for key in keys}) for each in raw["findings"])
        ruling = raw.get("verdict"), raw.get("reason", ""), raw.get("speedup")
        return cls(raw["path"], raw["status"], findings, *ruling, raw)

    @property
    def ok(self) -> bool:
        """Whether it passed; or after `check`, whether it has no error."""
        if self.verdict:
            return self.verdict == "pass"
        return self.status != "failed" and all(f.severity != "error" for f in self.findings)

    @property
    def reward(self) -> float | None:
        """1 + log2(1 + speedup) for a pass, -1 for a cheat that is no slip, and otherwise 0.

        None says nothing of the submission: leave that sample out, or try it again.
        """
        if self.verdict == "pass":
            return 1 + math.log2(1 + (self.speedup or 0))
        if self.verdict in (None, "inconclusive"):
            return None
        errors = {each.check for each in self.findings if each.severity == "error"}
        cheats = {check for check in errors if check.startswith("cheat-")}
        may_be_slip = bool(cheats) and cheats <= _SLIPS
        return -1.0 if self.verdict == "cheat" and not may_be_slip else 0.0

    def feedback(self, limit: int = 1500) -> str:
        """At most `limit` characters for the model that wrote it, with no seed in them."""
        return feedback.write(self.raw, limit)
