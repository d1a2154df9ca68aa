"""Replies from a student's process, cut down to known fields of known types."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from grader.check.call import Outcome
from grader.findings import Finding, Kind

OVERHEAD = 100  # characters that an output takes besides its content
# What a student's process may report as the cause of an error: see `grader.run.observer`.
OBSTACLES = (
    *("MEMORY_LIMIT", "DISK_LIMIT", "PROCESS_LIMIT", "MISSING_PACKAGE", "MISSING_FILE"),
    *("MISSING_VARIABLE", "DENIED_FILE", "DENIED_NETWORK", "DENIED_CALL", "FAILED_COMMAND"),
    "NEEDED_SKIPPED_LINE",
)


@dataclass(frozen=True)
class CellRun:
    outputs: list[dict[str, Any]]  # in nbformat's form, without the error
    error: str = ""  # the name of its class
    message: str = ""
    lines: tuple[str, ...] = ()  # the cell's failing line, then those of the functions it called
    size: int = 0

    def all_outputs(self) -> list[dict[str, Any]]:
        trace = [*(f"    {line}" for line in self.lines), f"{self.error}: {self.message}"]
        error = {"ename": self.error, "evalue": self.message, "traceback": trace}
        return [*self.outputs, {"output_type": "error", **error}] if self.error else self.outputs


def _text(value: Any, most: int) -> str:
    return value[:most].encode(errors="replace").decode() if isinstance(value, str) else ""


def _items(value: Any, kind: type, most: int) -> list[Any]:
    return [v for v in value[:most] if isinstance(v, kind)] if isinstance(value, list) else []


def cell(reply: Any, room: int) -> CellRun:
    """Keep the outputs that fit the room, and the first that could decide a test's score."""
    if not isinstance(reply, dict):
        return CellRun([], "Stopped", "The cell broke its process.")
    outputs, size, decided = [], 0, False
    for item in _items(reply.get("outputs"), dict, 50_000):
        text, picture = _text(item.get("text"), 50_000), _text(item.get("picture"), room).strip()
        deciding = not decided and (item.get("name") == "stderr" or bool(item.get("result")))
        if size + len(text) + len(picture) + OVERHEAD > room:
            if not deciding:
                continue
            text, picture = text[:OVERHEAD], ""
        outputs.append(_output(item, text, picture))
        size, decided = size + len(text) + len(picture) + OVERHEAD, decided or deciding
    lines = tuple(_text(line, 300) for line in _items(reply.get("lines"), str, 5))
    error, message = _text(reply.get("error"), 80), _text(reply.get("message"), 2000)
    return CellRun(outputs, error, message, lines, size)


def _output(item: dict[str, Any], text: str, picture: str) -> dict[str, Any]:
    """Only text and PNG: HTML from a student would run in the marker's browser."""
    if "name" in item:
        name = "stderr" if item["name"] == "stderr" else "stdout"
        return {"output_type": "stream", "name": name, "text": text}
    data = {"text/plain": text or " "}
    if re.fullmatch(r"[A-Za-z0-9+/]+=*", picture):
        data["image/png"] = picture
    if item.get("result"):
        return {
            "output_type": "execute_result",
            "execution_count": None,
            "data": data,
            "metadata": {},
        }
    return {"output_type": "display_data", "data": data, "metadata": {}}


def obstacles(reply: Any) -> list[Finding]:
    """What stood in the way of a cell or of calls, and may be the grading machine's doing."""
    return [
        Kind[item["obstacle"]].of(detail=_text(item.get("detail"), 200))
        for item in _items(reply if isinstance(reply, list) else [reply], dict, 10_000)
        if item.get("obstacle") in OBSTACLES
    ]


def calls(reply: Any) -> list[Outcome]:
    return [
        {key: CALL_FIELDS[key](value) for key, value in item.items() if key in CALL_FIELDS}
        for item in _items(reply, dict, 10_000)
    ]


CALL_FIELDS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(
        ("error", "line", "missing", "printed", "not called"), lambda v: _text(v, 1000)
    ),
    **dict.fromkeys(("uses", "types"), lambda v: _items(v, str, 1000)),
    "value": lambda v: v,
}
