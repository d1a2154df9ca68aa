"""A generator's inputs as JSON, in which form they can leave a confined process."""

import base64
import io
from typing import Any

import numpy as np

COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (dict, list, set, tuple)}


def packed(value: Any) -> Any:
    """The types of arrays and collections are kept."""
    if isinstance(value, np.ndarray | np.generic):
        file = io.BytesIO()
        np.save(file, value, allow_pickle=False)
        return ["array", base64.b64encode(file.getvalue()).decode()]
    if type(value) in COLLECTIONS.values():
        items = value.items() if isinstance(value, dict) else value
        return [type(value).__name__, list(map(packed, items))]
    return value


def unpacked(data: Any) -> Any:
    if not isinstance(data, list):
        return data
    kind, content = data
    if kind == "array":
        return np.load(io.BytesIO(base64.b64decode(content)), allow_pickle=False)[()]
    return COLLECTIONS[kind](map(unpacked, content))
