"""Notebooks as plain dicts, and nbgrader's roles for their cells.

nbformat takes a second to import and refuses files that can be repaired, so grading reads the
JSON itself. A cell's `source` is always one string here.
"""

import contextlib
import functools
import itertools
import json
import re
from pathlib import Path
from typing import Any

from grader.errors import InputError

Cell = dict[str, Any]
Notebook = dict[str, Any]

MAX_BYTES = 100 * 2**20
MAX_PRINTED = 300  # characters kept of what a submitted cell printed
MAX_CELLS = 2_000
MAX_VALUES = 4_000_000  # in its JSON, where each takes up to 100 bytes of memory once read
# The line above each check. It is for a student who runs the cell too early, and tests nothing.
NEEDS_SET_UP = 'assert "check" in globals(), "Run the cells above first, from the set-up cell on."'
PICTURE_TYPES = ("image/webp", "image/gif", "image/jpeg", "image/png")
# A whole string, or else a sign that a JSON value follows.
STRING_OR_VALUE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|([\[{,])', re.DOTALL)


def parse(data: bytes) -> Notebook:
    """The notebook in a file's bytes. A ValueError says why there is none."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"larger than {MAX_BYTES // 2**20} MB")
    if _has_too_many_values(data):
        raise ValueError(f"its JSON holds more than {MAX_VALUES:,} values")
    try:
        notebook = json.loads(data)
    except MemoryError:
        raise ValueError("too large for the memory that is free") from None
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"not valid JSON, perhaps cut short ({error})") from None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise ValueError("JSON with no list of cells")
    if len(notebook["cells"]) > MAX_CELLS:
        raise ValueError(f"more than {MAX_CELLS:,} cells")
    for number, cell in enumerate(notebook["cells"], 1):
        try:
            if not isinstance(cell.get("source"), str):
                cell["source"] = "".join(cell.get("source") or "")
        except (AttributeError, TypeError):
            raise ValueError(f"cell {number} holds no text") from None
        if not isinstance(cell.get("metadata"), dict):
            cell["metadata"] = {}
    return notebook


def _has_too_many_values(data: bytes) -> bool:
    if len(data) <= MAX_VALUES:
        return False
    signs = (found for found in STRING_OR_VALUE.finditer(data) if found[1])
    return next(itertools.islice(signs, MAX_VALUES, None), None) is not None


def parse_submitted(data: bytes) -> Notebook:
    """Only what grading uses of a student's notebook, so that its outputs take no memory."""

    def texts(found: Any, *keys: str) -> dict[str, str]:
        items = found.items() if isinstance(found, dict) else ()
        return {key: value for key, value in items if key in keys and isinstance(value, str)}

    cells = [
        texts(cell, "cell_type", "source", "id")
        | {
            "metadata": texts(cell["metadata"], "id") | {"nbgrader": texts(role(cell), "grade_id")},
            "attachments": pictures(cell),
            "printed": _first_printed(cell),
            "skipped": is_skipped(cell),
        }
        for cell in parse(data)["cells"]
    ]
    return {"cells": cells}


def _first_printed(cell: Cell) -> str:
    """The start of what a cell printed when it was last run. A data cell names its data there."""
    match cell.get("outputs"):
        case [{"text": str(text) | [str(text), *_]}, *_]:
            return text[:MAX_PRINTED]
    return ""


def pictures(cell: Cell) -> dict[str, dict[str, str]]:
    """The pictures pasted into a cell, by name. An SVG is left out, since it can hold a script."""
    bundles, found = cell.get("attachments"), {}
    for name, bundle in bundles.items() if isinstance(bundles, dict) else ():
        for kind in PICTURE_TYPES if isinstance(bundle, dict) else ():
            with contextlib.suppress(KeyError, TypeError):
                if re.fullmatch(r"[A-Za-z0-9+/=\n]+", encoded := "".join(bundle[kind])):
                    found[name] = {kind: encoded}
    return found


def read(path: Path) -> Notebook:
    try:
        return parse(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path} is not a readable notebook: {error}") from None


def role(cell: Cell) -> dict[str, Any]:
    """The cell's nbgrader metadata: grade_id, grade, solution, locked, task, points."""
    found = cell["metadata"].get("nbgrader")
    return found if isinstance(found, dict) else {}


def grade_id(cell: Cell) -> str | None:
    found = role(cell).get("grade_id")
    return found if isinstance(found, str) else None


def is_code(cell: Cell) -> bool:
    return cell.get("cell_type") == "code"


def is_answer(cell: Cell) -> bool:
    """Whether the student is meant to write in the cell."""
    return bool(role(cell).get("solution"))


def is_test(cell: Cell) -> bool:
    """Whether the cell is scored automatically."""
    return is_code(cell) and bool(role(cell).get("grade")) and not is_answer(cell)


def is_locked(cell: Cell) -> bool:
    """Whether the teacher's text replaces the student's at grading."""
    return not is_answer(cell) and bool(role(cell).get("locked") or role(cell).get("grade"))


def has_tag(cell: Cell, tag: str) -> bool:
    return tag in cell["metadata"].get("tags", ())


def is_skipped(cell: Cell) -> bool:
    """Whether the cell is tagged so that nbgrader does not run it."""
    tags = cell["metadata"].get("tags")
    return bool(cell.get("skipped")) or (isinstance(tags, list) and "skip-execution" in tags)


def is_marked(cell: Cell) -> bool:
    """Whether the cell carries points, given automatically or by hand."""
    return bool(role(cell).get("grade") or role(cell).get("task"))


def require_points(notebook: Notebook) -> None:
    """A ValueError names a cell that should have points and has none."""
    for cell in filter(is_marked, notebook["cells"]):
        points = role(cell).get("points")
        if not isinstance(points, int | float) or not points >= 0:
            raise ValueError(
                f"the cell “{grade_id(cell)}” is graded, so it needs a number of points"
            )


@functools.lru_cache(maxsize=256)  # a class shares its long cells
def unquoted(source: str) -> str:
    """A cell's code without its triple-quoted text, such as the modules that it carries."""
    return "".join(source.split("'''")[::2])
