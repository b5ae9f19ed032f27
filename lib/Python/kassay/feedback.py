"""What the author of a submission is told of its result, with the most important first."""

from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]

_KERNELS = 3
_SHARES = ("compute", "memory", "dram", "occupancy")


def _findings(raw: Json, severity: str, source: list[str]) -> Iterator[str]:
    for each in raw["findings"]:
        is_advice = each["check"].startswith("perf-")
        if each["severity"] != severity or (severity == "note" and not is_advice):
            continue
        said = "" if each["message"] == raw.get("reason") else f": {each['message']}"
        text = f"line {each['line']}: {severity} [{each['check']}]{said}"
        # A model cannot count the lines of what it has written.
        if each["path"] == raw["path"] and 1 < each["line"] <= len(source):
            text += f"\n  | {source[each['line'] - 1].strip()[:200]}"
        if is_advice and each["notes"]:
            text += f"\n  {each['notes'][-1]['message']}"
        yield text


def _counters(raw: Json) -> Iterator[str]:
    if not raw.get("speedup"):
        if raw.get("verdict") == "pass" and raw["device"]["kind"] == "cpu":
            yield "it ran on the CPU, which gives no speedup and no counters"
        return
    ours, theirs = (raw["timing"][who]["time_ms"]["value"] for who in ("submission", "reference"))
    profile = raw.get("profile") or {}
    floor = (profile.get("floor") or {}).get("time_ms")
    least = f"; the hardware allows {floor:.3g} ms" if floor else ""
    yield f"a call takes {ours:.3g} ms, and the reference's {theirs:.3g} ms{least}"
    for kernel in profile["submission"]["kernels"][:_KERNELS] if profile else ():
        name = kernel["name"].replace("(anonymous namespace)::", "")
        name = name.removeprefix("void ").partition("(")[0][:80]
        whose = "" if kernel["owner"] == "submission" else f" ({kernel['owner']})"
        parts = [f"{kernel['time_ms']:.3g} ms in {kernel['launches']} launch(es)"]
        parts += [f"bound by {kernel['bound']}"] if kernel["bound"] else []
        shares = ((stem, kernel["figures"].get(f"{stem}_percent")) for stem in _SHARES)
        parts += [f"{stem} {share:.0f}%" for stem, share in shares if share is not None]
        yield f"kernel {name}{whose}: {', '.join(parts)}"


def _longest_start(text: str, fits: Callable[[str], bool]) -> str:
    low, high = 0, len(text)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if fits(text[:middle] + "...") else (low, middle - 1)
    return text[:low] + "..." if low else ""


def write(raw: Json, limit: int, size: Callable[[str], int] = len, source: str = "") -> str:
    """Of a `size` of at most `limit`, with no seed in it. `source` is the submission's text."""

    def hide(text: str) -> str:
        # No message of ours has it, but a problem's own exception might.
        seed = str(raw.get("seed"))
        return text.replace(seed, "...") if len(seed) > 8 else text

    def cut(text: str, most: int) -> str:
        return text if size(text) <= most else _longest_start(text, lambda t: size(t) <= most)

    head: str = raw.get("verdict") or raw["status"]
    if raw.get("speedup"):
        head += f", {raw['speedup']:.2f}x the reference's speed"
    if raw.get("reason"):
        head += f": {cut(hide(raw['reason']), limit // 2)}"
    lines = source.split("\n")
    parts = [
        head,
        *_findings(raw, "error", lines),
        *_findings(raw, "warning", lines),
        *_counters(raw),
        *_findings(raw, "note", lines),
    ]
    return cut(hide("\n".join(dict.fromkeys(parts))), limit)
