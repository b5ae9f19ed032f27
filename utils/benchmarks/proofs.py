"""What a result of `check` says of bounds and races."""

from corpus import Json

PROPERTIES = ("bounds", "races")


def launched(result: Json) -> list[Json]:
    return [kernel for kernel in result["kernels"] if kernel["launches"]]


def unsafe(result: Json, severity: str = "error") -> list[Json]:
    return [
        finding
        for finding in result["findings"]
        if finding["check"].startswith(("memory-", "sync-")) and finding["severity"] == severity
    ]


def outcome(result: Json) -> str:
    answers = {kernel[name] for kernel in launched(result) for name in PROPERTIES}
    return next((word for word in ("unknown", "violated") if word in answers), "proved")
