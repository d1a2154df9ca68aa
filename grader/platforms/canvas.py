"""Canvas: the names in its downloads, its gradebook's export, and grades for its import."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo
from functools import partial
from pathlib import Path

from grader.errors import InputError, listing
from grader.model import Row
from grader.platforms.grade_sheets import (
    Columns,
    Gradebook,
    Heading,
    Table,
    cell,
    grade_table,
    points,
)
from grader.platforms.labels import Account, Label, pattern
from grader.sheets import roster
from grader.sheets.sheet import IDS, Sheet, simplified
from grader.sheets.writing import to_csv

# `leeann[_LATE]_USER_ATTACHMENT_FILE`, or `[LATE_]anon_ID_ATTACHMENT_FILE` under anonymous grading.
FILE_NAME = pattern(
    r"(?:(?P<early>LATE_)?anon|(?P<name>[^/]*?)(?P<late>_LATE|_late)?)"
    r"_(?P<key>(?(name)[1-9]\d*|[^\W_]+))_(?P<order>[1-9]\d*)_(?P<file>[^/]+)"
)
HEADER = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
# Canvas knows these by their exact spelling.
SPELLING = {
    simplified(h): h for h in (*HEADER, "LastName", "FirstName", "Integration ID", "Root Account")
}
POINTS, EXCUSED = "Points Possible", "EX"
NUMBERED = re.compile(r"(.*) \(\d+\)")  # a title and the assignment's number: `Exercise 1 (4711)`


def account(found: re.Match[str]) -> Account:
    if found["name"] is None:
        return Account("anonymous", found["key"])
    return Account("canvas", found["key"], found["name"])


def label(found: re.Match[str], zone: tzinfo | None) -> Label:
    path = re.sub(r"-\d+\.py$", ".py", found["file"])  # no module has a hyphen in its name
    return Label(path, order=int(found["order"]), late=bool(found["early"] or found["late"]))


def feedback_name(name: str, user: str, attachment: int) -> str:
    """Canvas takes the first two numbers between underscores for the user and the attachment."""
    return (
        f"{name.replace('_', '') if not name.isdigit() else 'student'}_{user}_{attachment}_feedback"
    )


def is_gradebook(sheet: Sheet) -> bool:
    starts = sheet.column("student", "lastname") == 0 and sheet.column("id") in (1, 2)
    return starts and sheet.column("section", "sisloginid", "sisuserid") is not None


def students(sheet: Sheet) -> roster.Lines:
    """Lines about nobody, such as the points possible and the test student, are left out."""
    numbers = {
        line: "".join(roster.cells(row, sheet.columns("id")))
        for line, row in sheet.rows.items()
        if roster.cells(row, sheet.columns(*IDS)) and row[0] != "Student, Test"
    }
    ids = sheet.columns("sisloginid", "sisuserid", "id")
    return roster.on_lines(sheet, ids, roster.name_columns(sheet, "student"), numbers)


def export(rows: Sequence[Row], sheet: Path | None, title: str | None) -> tuple[bytes, list[str]]:
    """The file for the gradebook's import, and warnings. `sheet` is the teacher's own export."""
    table, warnings = grade_table(rows, sheet, title, _as_gradebook, _without_sheet)
    return to_csv(table), warnings


def _without_sheet(columns: Columns) -> tuple[Table, list[str]]:
    rows = [row for own in columns.values() for row in own]
    by_id = {r.student.id: r.student for r in sorted(rows, key=lambda r: bool(r.student.lms_id))}
    anonymous = [id for id, who in by_id.items() if id.startswith("anon_") and not who.name]
    scores = [{r.student.id: cell(r, excused=EXCUSED) for r in own} for own in columns.values()]
    maxima = [own[0].max_score for own in columns.values()]
    table: Table = [[*HEADER, *columns], [POINTS, "", "", "", "", *maxima]]
    for id, student in sorted((id, who) for id, who in by_id.items() if id not in anonymous):
        who = [student.name or id, student.lms_id, "", "" if student.lms_id else id, ""]
        table.append([*who, *(column.get(id) for column in scores)])
    warnings = [f"Canvas makes a new assignment unless it has one titled {t!r}" for t in columns]
    if anonymous:
        warnings.append(
            "not exported, as Canvas cannot import anonymous ids. Enter these in SpeedGrader: "
            + listing(anonymous)
        )
    numbers = Counter(who.lms_id for who in by_id.values() if who.lms_id)
    if twins := [id for id, who in by_id.items() if numbers[who.lms_id] > 1]:
        raise InputError(
            f"{listing(twins)} have the same Canvas ID. Mend the roster, or give --sheet"
        )
    if unknown := [id for id, who in by_id.items() if not who.lms_id and id not in anonymous]:
        warnings.append(f"no Canvas ID, so Canvas will try the login or name: {listing(unknown)}")
    return table, warnings


def _as_gradebook(sheet: Sheet) -> Gradebook:
    if not is_gradebook(sheet) or sheet.column("section") is None:
        raise sheet.lacks("'Student', 'ID' and 'Section', as an export of Canvas's gradebook has")
    maxima = next((r for r in sheet.rows.values() if simplified(r[0]) == simplified(POINTS)), None)

    def heading(title: str, column: int | None, own_maximum: float) -> Heading:
        if column:
            maximum = points(maxima[column] if maxima else None)
            return Heading([sheet.header[column], maximum], maximum)
        titles = listing(filter(NUMBERED.fullmatch, sheet.header)) or "none"
        warning = f"Canvas will make a new assignment {title!r}. The sheet has: {titles}"
        return Heading([title, own_maximum], None, [warning])

    who = sorted(sheet.columns(*SPELLING))
    top: Table = [
        [SPELLING[simplified(sheet.header[n])] for n in who],
        [POINTS, *[""] * (len(who) - 1)],
    ]
    title_of = partial(NUMBERED.sub, r"\1")
    return Gradebook(
        sheet, students(sheet), who, top, title_of, heading, lasting_numbers=True, excused=EXCUSED
    )
