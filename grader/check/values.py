"""Answers as plain data: converting and comparing them.

The plain form is JSON, so it can leave an untrusted process. Arrays, tuples and the like become
lists; the rest is tagged: {"set": items}, {"dict": pairs}, {"other": a type's name}, and for
pandas objects, which may stand for an array or a dict, {"list": values, "dict": pairs}.
"""

import itertools
import math
import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

MAX_ITEMS = 20_000
NUMBER = int | float


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):  # this and arrays come first, as by far the commonest
        return float(value)
    if isinstance(value, np.ndarray):
        if value.size > MAX_ITEMS:
            return {"other": f"array of shape {value.shape}"}
        items = value.tolist()
        return items if type(value) is np.ndarray and value.dtype.kind in "fi" else plain(items)
    if isinstance(value, bool | np.bool_ | numbers.Integral):
        return int(value) if abs(int(value)) < 2**1000 else {"other": "huge int"}
    if isinstance(value, Mapping):
        return {"dict": [[plain(key), plain(item)] for key, item in value.items()]}
    if hasattr(value, "iloc"):
        return {"list": plain(value.to_numpy()), **plain(dict(value.items()))}
    if isinstance(value, Set):
        return {"set": sorted(map(plain, value), key=repr)}
    if isinstance(value, Iterable):
        return [plain(item) for item in itertools.islice(value, MAX_ITEMS)]
    if isinstance(value, numbers.Number) and not isinstance(value, complex):
        return float(value)  # type: ignore[arg-type]
    return {"other": type(value).__name__}


def items_as(kind: str, value: Any) -> Any:
    """The value's items if it can stand for a list, set or dict, else None."""
    if isinstance(value, dict):
        return value.get(kind, value.get("list") if kind == "set" else None)
    return value if isinstance(value, list) and kind != "dict" else None


def types_of(value: Any) -> list[str]:
    """The names of the types of a value, its first item, and so on: what `plain` forgets."""
    inner = types_of(value[0]) if type(value) in (list, tuple) and value else []
    return [type(value).__name__, *inner]


def difference(got: Any, expected: Any, atol: float, rtol: float) -> str | None:
    """None if the values agree, else "shape" (type included) or "value"."""
    if got == expected:
        return None
    if expected is None:
        return "value"
    if isinstance(expected, str):
        return "value" if isinstance(got, str) else "shape"
    if isinstance(expected, NUMBER):
        if not isinstance(got, NUMBER):
            return "shape"
        close = math.isclose(got, expected, abs_tol=atol, rel_tol=rtol)
        return None if close or (math.isnan(got) and math.isnan(expected)) else "value"
    kind = "list" if isinstance(expected, list) else next(iter(expected))
    mine, theirs = items_as(kind, got), items_as(kind, expected)
    if mine is None:
        return "shape"
    if kind != "list":
        mine, theirs = sorted(mine, key=order), sorted(theirs, key=order)
    if kind == "dict" and [key for key, _ in mine] != [key for key, _ in theirs]:
        return "shape"
    if len(mine) != len(theirs):
        return "value" if kind == "set" else "shape"
    found = {difference(a, b, atol, rtol) for a, b in zip(mine, theirs, strict=True)} - {None}
    return min(map(str, found)) if found and kind != "set" else "value" if found else None


def order(value: Any) -> Any:
    """A sort key for any plain value, under which 2 and 2.0 fall in the same place."""
    if isinstance(value, NUMBER):
        return 0, value
    return (1, list(map(order, value))) if isinstance(value, list) else (2, repr(value))
