"""Repairs within one cell's code."""

import ast
import contextlib
import functools
import re
import warnings

from grader.check.parsing import PARSING
from grader.notebook import unquoted

INSTALL = re.compile(
    r"(?m)^([ \t]*)((?:[!%].*\b(?:pip3?|conda|mamba|apt|apt-get|uv)\b.* (?:un)?install\b"
    r"|pip3? install\b|%load_ext +google\.colab)(?:.*\\\n)*.*)"
)
PLATFORM_CALL = re.compile(
    r"(?:os|subprocess|get_ipython\(\))\.\w+\(.*(?:pip3?\W+install|/content/)"
)
IMPORTS = (ast.Import, ast.ImportFrom)
DEFINING = (*IMPORTS, ast.FunctionDef, ast.ClassDef, ast.Assign)
MAX_PARSED = 300_000  # characters of a cell outside its long strings; a syntax tree is far larger
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
SKIPPED = "pass  # skipped at grading: "


@functools.lru_cache(maxsize=64)  # a class shares its long cells
def as_python(source: str) -> tuple[str, list[ast.stmt]]:
    """A cell with IPython's magics written as calls, and its statements: none if it is no code."""
    if len(unquoted(source)) > MAX_PARSED:
        return source, []
    with PARSING, warnings.catch_warnings(action="ignore"):
        with contextlib.suppress(*UNPARSABLE):
            return source, ast.parse(source).body
        from IPython.core.inputtransformer2 import TransformerManager  # slow, and seldom needed

        with contextlib.suppress(*UNPARSABLE, RuntimeError):
            python = TransformerManager().transform_cell(source)
            return python, ast.parse(python).body
    return source, []


def statements(source: str) -> list[ast.stmt]:
    return as_python(source)[1]


def without_platform_lines(source: str, colab_names: set[str]) -> str:
    """Skip installs, and imports and uses of `google.colab`. Adds what it imports to the names."""
    if not colab_names and not _may_name_platform(source):
        return source
    if "install" in source or "google.colab" in source:
        source = INSTALL.sub(lambda found: found[1] + SKIPPED + " ".join(found[2].split()), source)
    if not _may_name_platform(source) and not any(name in source for name in colab_names):
        return source
    python, body = as_python(source)
    if not (skipped := _platform_statements(body, colab_names)):
        return source
    lines = [line.encode(errors="replace") for line in python.split("\n")]
    for node in reversed(skipped):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        line = lines[first][: node.col_offset] + b"pass" + lines[last][node.end_col_offset :]
        lines[first : last + 1] = [line + f"  # skipped at grading: {ast.unparse(node)}".encode()]
    return b"\n".join(lines).decode()


@functools.lru_cache(maxsize=256)  # a class shares its long cells
def _may_name_platform(source: str) -> bool:
    return any(word in source for word in ("install", "colab", "/content/"))


def _platform_statements(body: list[ast.stmt], names: set[str]) -> list[ast.stmt]:
    """Code under `try` is left alone: it is how a notebook finds out where it runs."""
    found: list[ast.stmt] = []
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            colab = [a for a in node.names if (module + a.name).startswith("google.colab")]
            names |= {alias.asname or alias.name.split(".")[0] for alias in colab}
            if colab:
                found.append(node)
        elif isinstance(node, ast.Expr | ast.Assign) and isinstance(node.value, ast.Call):
            call = ast.unparse(node.value)
            if call.partition(".")[0] in names or PLATFORM_CALL.match(call):
                found.append(node)
            elif isinstance(node, ast.Assign):
                names -= set(map(ast.unparse, node.targets))
        elif isinstance(node, ast.Assign):
            names -= set(map(ast.unparse, node.targets))
        elif isinstance(node, ast.If | ast.With):
            found += _platform_statements(node.body + getattr(node, "orelse", []), names)
    return found


def definitions(source: str) -> str:
    """A cell's imports, functions, classes and assignments."""
    return "\n".join(ast.unparse(node) for node in statements(source) if isinstance(node, DEFINING))


def additions(edited: str, *originals: str) -> tuple[str, bool]:
    """The code that a student added to a cell of the teacher's, and whether they changed more.

    A statement that gives one of the teacher's names another meaning is a change, not an addition.
    Edited assertions and calls of `check` are neither, since no answer can depend on them.
    """
    given = [node for original in originals for node in statements(original)]
    known, taken = set(map(ast.dump, given)), {name for node in given for name in _bound(node)}
    own = [n for n in statements(edited) if ast.dump(n) not in known and not _only_tests(n)]
    added = [node for node in own if isinstance(node, IMPORTS) or not _bound(node) & taken]
    unreadable = not statements(edited) and bool(re.search(r"(?m)^\s*[^#\s]", edited))
    return "\n".join(map(ast.unparse, added)), len(added) < len(own) or unreadable


def _bound(node: ast.AST) -> set[str]:
    """The notebook's names that a statement sets."""
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Name(name, ast.Store() | ast.Del()):
            return {name}
        case ast.Lambda() | ast.comprehension():
            return set()
    return {name for child in ast.iter_child_nodes(node) for name in _bound(child)}


def _only_tests(node: ast.stmt) -> bool:
    match node:
        case (
            ast.Assert() | ast.Pass() | ast.FunctionDef("_") | ast.Expr(ast.Call(ast.Name("check")))
        ):
            return True
    return False
