"""Blackboard: the names in its downloads, and grades for its Grade Center."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path

from grader.errors import InputError, listing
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
from grader.sheets.sheet import FIRST_NAMES, LAST_NAMES, Sheet
from grader.sheets.writing import to_csv

# `TITLE_alee_attempt_2024-09-20-13-05-00_FILE`. Each attempt has a receipt that ends in `.txt`.
FILE_NAME = pattern(
    r"(?P<key>[^/_]*_[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
# A column's heading: `Exercise 1 [Total Pts: 20 Score] |4711`. Blackboard matches the last number.
HEADING = re.compile(r"(?P<title>.*?)\s*(?:\[[^\[\d]*(?P<points>[\d.,]+)[^\]]*\])?\s*\|\d+")


def accounts(
    receipts: Mapping[str, str], assignments: Iterable[str], listed: Collection[str]
) -> dict[str, Account]:
    """Who each `{title}_{username}` is, although both parts may hold underscores.

    `receipts` has the text of each one's receipt, or an empty text. `listed` are the roster's ids.
    """
    users = {}
    for head, text in receipts.items():
        receipt = re.match(r"[^:\n]*: *(.*) \((.+)\)", text)
        if receipt and head.endswith(f"_{receipt[2]}"):
            users[head] = Account("blackboard", receipt[2], receipt[1])
    readings = {head: _user_names(head) for head in receipts if head not in users}
    sure = {head.removesuffix(user.key) for head, user in users.items()}
    sure |= {head.removesuffix(names[0]) for head, names in readings.items() if len(names) == 1}
    likely = _likely_titles(readings, {f"{name}_" for name in assignments}, listed)
    for head, names in readings.items():
        # Of the titles that are only likely, the shortest cuts nothing from a user name.
        shortest = min(filter(head.startswith, likely), key=len, default="")
        title = _longest_start(head, sure) or shortest
        if not title:
            raise InputError(
                f"in {head!r}, the user name could be any of {listing(names)}. Keep the .txt "
                "receipts in Blackboard's download"
                + ("" if listed else ", or give the Grade Center's sheet as --roster")
            )
        users[head] = Account("blackboard", head.removeprefix(title))
    return users


def _likely_titles(
    readings: Mapping[str, list[str]], names: set[str], listed: Collection[str]
) -> set[str]:
    """Those that more than one thing points to. `names` are the course's, as titles."""
    votes = Counter(
        head.removesuffix(user)
        for head, users in readings.items()
        for user in users
        if user in listed
    )
    uncut = {head.removesuffix(users[0]) for head, users in readings.items()}
    likely = {title for title, count in votes.items() if count > 1 or title in names | uncut}
    for title in {_longest_start(head, names) for head in readings} - {""}:
        # What all user names would start with may as well be the end of the title.
        rests = [head.removeprefix(title) for head in readings if head.startswith(title)]
        if "_" not in os.path.commonprefix(rests):
            likely.add(title)
    return likely


def _user_names(head: str) -> list[str]:
    """What may follow the title. No user name holds a space."""
    ends = [head[found.end() :] for found in re.finditer("_(?=.)", head)]
    return [end for end in ends if " " not in end] or ends[-1:]


def _longest_start(head: str, titles: Iterable[str]) -> str:
    return max(filter(head.startswith, titles), key=len, default="")


def label(found: re.Match[str], zone: tzinfo | None) -> Label:
    time = datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S")
    return timed(found["file"] or "", time, zone)


def is_gradebook(sheet: Sheet) -> bool:
    has_grades = any(map(HEADING.fullmatch, sheet.header)) or sheet.columns("lastaccess")
    return bool(has_grades and sheet.columns("username"))


def students(sheet: Sheet) -> roster.Lines:
    """The user name is the id, since that is what a download gives."""
    ids, names = sheet.columns("username", "studentid"), roster.name_columns(sheet)
    return roster.on_lines(sheet, ids, names, dict.fromkeys(sheet.rows, ""))


def export(rows: Sequence[Row], sheet: Path | None, title: str | None) -> tuple[bytes, list[str]]:
    """The file for *Work Offline → Upload*, and warnings. `sheet` is the teacher's download."""
    table, warnings = grade_table(rows, sheet, title, _as_gradebook, _without_sheet)
    return to_csv(table, quote_all=True), warnings


def _without_sheet(columns: Columns) -> tuple[Table, list[str]]:
    body, warnings = by_user_name(columns)
    warnings.append("Blackboard will make new columns of text. Give --sheet to fill your own")
    return [["Username", *columns], *body], warnings


def _as_gradebook(sheet: Sheet) -> Gradebook:
    if sheet.column("username") is None:
        raise sheet.lacks("'Username', as a download from the Grade Center has")

    def heading(title: str, column: int | None, own_maximum: float) -> Heading:
        if column and (found := HEADING.fullmatch(sheet.header[column])):
            return Heading([found[0]], points(found["points"]))
        titles = listing(each["title"] for each in map(HEADING.fullmatch, sheet.header) if each)
        raise InputError(f"{sheet.path} has no column {title!r}. Give --title, of: {titles}")

    who = sorted(sheet.columns(*LAST_NAMES, *FIRST_NAMES, "username"))
    top: Table = [[sheet.header[n] for n in who]]
    return Gradebook(sheet, students(sheet), who, top, partial(HEADING.sub, r"\g<title>"), heading)
