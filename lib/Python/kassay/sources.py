"""Reads Python files. The static checks and the run share this, so both see one program."""

import _ast
import codecs
import contextlib
import io

MAX_SOURCE_BYTES = 4 << 20


class OverrideError(Exception):
    """A --set that cannot be applied: the user's mistake, and not the file's."""


def read_text(path: str) -> str:
    """The file's text with `\\n` for line ends, however it was saved."""
    with open(path, "rb") as file:
        data = file.read(MAX_SOURCE_BYTES + 1)
    if len(data) > MAX_SOURCE_BYTES:
        raise SyntaxError(f"the file is over the limit of {MAX_SOURCE_BYTES} bytes")
    encoding = "utf-8-sig"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif any(b"coding" in line for line in data.splitlines()[:2]):
        import tokenize  # Slow to import, and seldom needed.

        encoding = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)[0]
    try:
        return io.StringIO(data.decode(encoding), newline=None).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"this is not {error.encoding} text; save it as UTF-8 or declare its encoding"
        raise SyntaxError(message, (path, line, 1, "")) from None


def parse(text: str, path: str, overrides: list[str]) -> _ast.Module:
    """Each of `overrides`, NAME=VALUE, follows every top-level statement that sets NAME.

    Globals that are computed from it then follow suit.
    """
    tree = compile(text, path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, _ast.Module)
    for override in overrides:
        _apply(tree, override)
    return tree


def follow(tree: _ast.Module, problem: _ast.Module, overrides: list[str]) -> None:
    """Applies `overrides` to the statements that a submission has copied from its problem."""
    import ast

    copied = {ast.dump(statement) for statement in problem.body}
    for override in overrides:
        with contextlib.suppress(OverrideError):
            _apply(tree, override, copied)


def _apply(tree: _ast.Module, override: str, only: set[str] | None = None) -> None:
    import ast

    name, _, value = override.partition("=")
    try:
        ast.literal_eval(value)
    except (ValueError, SyntaxError):
        raise OverrideError(f"--set {override}: the value is not a Python literal") from None
    body: list[ast.stmt] = []
    for statement in tree.body:
        body.append(statement)
        if only is not None and ast.dump(statement) not in only:
            continue
        if isinstance(statement, ast.Assign | ast.AnnAssign) and any(
            isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id == name
            for node in ast.walk(statement)
        ):
            body.append(ast.parse(override).body[0])
            for node in ast.walk(body[-1]):
                ast.copy_location(node, statement)
    if len(body) == len(tree.body):
        raise OverrideError(f"--set {override}: the problem has no global named '{name}'")
    tree.body = body
