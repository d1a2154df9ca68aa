"""Brightspace: the names in its downloads, and grades for its import."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, tzinfo
from functools import partial
from pathlib import Path

from grader.model import Row
from grader.platforms.grade_sheets import (
    Columns,
    Gradebook,
    Heading,
    Table,
    by_user_name,
    grade_table,
    points,
)
from grader.platforms.labels import Account, Label, pattern, timed
from grader.sheets import roster
from grader.sheets.dates import parse_time
from grader.sheets.sheet import Sheet, simplified
from grader.sheets.writing import to_csv

# `81-9 - Ann Lee - Sep 20, 2024 105 PM/FILE`. The date is spelt as the teacher's locale has it.
FILE_NAME = pattern(
    r"(?P<key>\d+)-\d+ - (?P<name>[^/]+?) - "
    r"(?P<time>(?=(?:(?! - )[^/])*\d{4})(?:(?! - )[^/])+)(?:/| - )(?P<file>.+)"
)
CLOCK = re.compile(r"(?<=\s)(\d\d?)[_-]?(\d\d)(?=(\s?[AaPp]\.?\s?[Mm]\.?)?$)")  # with no colon
# A column's heading: `Exercise 1 Points Grade <Numeric MaxPoints:20 Weight:5>`.
HEADING = re.compile(r"(?P<title>.*) Points Grade(?: <.*?MaxPoints:(?P<points>[\d.,]+).*>| <.*>)?")
KEYS = {"orgdefinedid": "OrgDefinedId", "username": "Username"}
END = "End-of-Line Indicator"


def account(found: re.Match[str]) -> Account:
    return Account("brightspace", found["key"], found["name"])


def label(found: re.Match[str], zone: tzinfo | None, orders: Collection[str]) -> Label:
    """`orders` are those of day, month and year that fit the whole download."""
    try:
        local = parse_time(CLOCK.sub(r"\1:\2", found["time"]), UTC, orders)
    except ValueError:
        return Label(found["file"], unclear_time=found["time"])
    return timed(found["file"], local, zone)


def is_gradebook(sheet: Sheet) -> bool:
    return bool(sheet.columns(*KEYS)) and sheet.column("endoflineindicator") is not None


def students(sheet: Sheet) -> roster.Lines:
    """Brightspace puts a `#` before each id, so that a spreadsheet keeps its zeros."""
    ids, names = sheet.columns("username", "orgdefinedid", "email"), roster.name_columns(sheet)
    found = roster.on_lines(sheet, ids, names, dict.fromkeys(sheet.rows, ""))
    return {
        line: replace(who, id=who.id.lstrip("#"), aliases=tuple(a.lstrip("#") for a in who.aliases))
        for line, who in found.items()
    }


def export(rows: Sequence[Row], sheet: Path | None, title: str | None) -> tuple[bytes, list[str]]:
    """The file for *Grades → Import*, and warnings. `sheet` is the teacher's export of points."""
    table, warnings = grade_table(rows, sheet, title, _as_gradebook, _without_sheet)
    return to_csv([*line, "#" if place else END] for place, line in enumerate(table)), warnings


def _without_sheet(columns: Columns) -> tuple[Table, list[str]]:
    body, warnings = by_user_name(columns)
    return [["Username", *(f"{title} Points Grade" for title in columns)], *body], warnings


def _as_gradebook(sheet: Sheet) -> Gradebook:
    if not is_gradebook(sheet):
        raise sheet.lacks(f"'Username' and {END!r}, as an export of Brightspace's grades has")

    def heading(title: str, column: int | None, own_maximum: float) -> Heading:
        if column and (found := HEADING.fullmatch(sheet.header[column])):
            return Heading([found[0]], points(found["points"]))
        warning = f"Brightspace will offer to make a new item {title!r}"
        return Heading([f"{title} Points Grade"], None, [warning])

    who = sheet.columns(*KEYS)
    top: Table = [[KEYS[simplified(sheet.header[n])] for n in who]]
    return Gradebook(sheet, students(sheet), who, top, partial(HEADING.sub, r"\g<title>"), heading)
