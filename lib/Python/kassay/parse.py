"""Prints CPython's own syntax tree of a file as JSON, and runs none of it.

Any other parser would differ from CPython somewhere, and a cheat could hide there.
"""

import _ast
import json
import sys

from kassay import sources


def _constant(value: object) -> object:
    """The value if the host IR has one like it, and otherwise an empty list."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, bytes):
        return value.decode() if value.isascii() and b"\0" not in value else {"bytes": len(value)}
    if isinstance(value, float):
        return {"float": repr(value)}
    if value is ...:
        return {"ellipsis": 1}
    if value is None or (isinstance(value, int) and abs(value) < 1 << 63):
        return value
    return []


def _encode(node: object) -> object:
    if isinstance(node, list):
        return [_encode(item) for item in node]
    if not isinstance(node, _ast.AST):
        return node
    if not node._fields and not node._attributes:
        return type(node).__name__
    encode = _constant if isinstance(node, _ast.Constant | _ast.MatchSingleton) else _encode
    fields = {name: encode(getattr(node, name, None)) for name in node._fields}
    fields["_"] = type(node).__name__
    if node._attributes:
        span = ("lineno", "col_offset", "end_lineno", "end_col_offset")
        fields["@"] = [getattr(node, name) for name in span]
    return fields


def main() -> None:
    """Arguments: the file, then any overrides."""
    path, *overrides = sys.argv[1:]
    reply: dict[str, object] = {"text": ""}
    try:
        reply["text"] = text = sources.read_text(path)
        tree = sources.parse(text, path, overrides)
        # Some errors, such as a `return` outside a function, show only now.
        compile(tree, path, "exec", dont_inherit=True)
        reply["tree"] = _encode(tree)
    except sources.OverrideError as error:
        reply["misuse"] = str(error)
    except SyntaxError as error:
        reply["error"] = {"message": error.msg, "line": error.lineno, "column": error.offset}
    except (ValueError, LookupError) as error:
        reply["error"] = {"message": str(error)}
    except (RecursionError, MemoryError):
        reply["error"] = {"message": "it is nested too deeply"}
    sys.stdout.write(json.dumps(reply))
