"""What the exports share: filling in the teacher's own sheet, and the warnings."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader import sentences
from grader.errors import InputError, listing
from grader.model import Row, Status
from grader.sheets.matching import match
from grader.sheets.roster import Lines
from grader.sheets.sheet import Sheet, number, read_sheet, simplified

Table = list[list[object]]
Columns = dict[str, list[Row]]  # each assignment's rows, by its title on the platform
EXCUSES = ("ex", "excused", "exempt", "exempted")  # a cell that says so is never overwritten
NO_GRADE = ("", "needsgrading", "inprogress")
GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d+)?|(?:\.\d{3})+,\d+)")  # as in 1,000.5


def grade_table(
    rows: Sequence[Row],
    sheet: Path | None,
    title: str | None,
    as_gradebook: Callable[[Sheet], "Gradebook"],
    without_sheet: Callable[[Columns], tuple[Table, list[str]]],
) -> tuple[Table, list[str]]:
    """A column of grades for each assignment, in the teacher's sheet if there is one, and warnings.

    The sheet's other columns of grades are left out, so that the upload cannot undo later changes.
    """
    columns = _by_title(rows, title)
    fill = as_gradebook(read_sheet(sheet)).filled if sheet else without_sheet
    table, warnings = fill(columns)
    return table, [warning for own in columns.values() for warning in unfinished(own)] + warnings


def _by_title(rows: Sequence[Row], title: str | None) -> Columns:
    assignments = defaultdict(list)
    for row in rows:
        if row.assignment:
            assignments[row.assignment].append(row)
    if not assignments:
        raise InputError("there are no grades to export")
    if title and len(assignments) > 1:
        raise InputError(f"a title fits one assignment, but there are {listing(assignments)}")
    return {title or name: own for name, own in assignments.items()}


@dataclass(frozen=True)
class Heading:
    """The top of a column of grades."""

    cells: list[object]  # one for each line above the students'
    maximum: float | None  # the points that the column is out of, if the sheet says
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Gradebook:
    """The teacher's download of a platform's gradebook."""

    sheet: Sheet
    listed: Lines
    who: list[int]  # the columns that tell the platform whose each line is
    top: Table  # what stands in those above the students
    title_of: Callable[[str], str]  # an assignment's title, from its column's heading
    # From the title, the sheet's column if it has one, and the assignment's own points.
    heading: Callable[[str, int | None, float], Heading]
    lasting_numbers: bool = False
    excused: str | None = None  # how to write that, if the platform is known to take it

    def filled(self, columns: Columns) -> tuple[Table, list[str]]:
        table: Table = [list(line) for line in self.top]
        table += ([self.sheet.rows[line][n] for n in self.who] for line in self.listed)
        warnings = []
        for title, rows in columns.items():
            column = self._column(title)
            heading = self.heading(title, column, rows[0].max_score)
            cells, notes = self._cells(rows, column, heading.maximum)
            for line, value in zip(table, [*heading.cells, *cells], strict=True):
                line.append(value)
            warnings += notes + heading.warnings
        return table, warnings

    def _column(self, title: str) -> int | None:
        headings = list(enumerate(self.sheet.header))[1:]
        found = [n for n, heading in headings if heading == title] or [
            n for n, heading in headings if simplified(self.title_of(heading)) == simplified(title)
        ]
        if len(found) > 1:
            titles = listing(self.sheet.header[n] for n in found)
            raise InputError(f"{self.sheet.path} has {titles}. Give one as the title, in full")
        return found[0] if found else None

    def _cells(
        self, rows: Sequence[Row], column: int | None, maximum: float | None
    ) -> tuple[list[object], list[str]]:
        """A cell for each listed student, and warnings. An empty cell could wipe a grade."""
        found, warnings = by_line(rows, self.sheet, self.listed, self.lasting_numbers)
        cells, kept, replaced = list[object](), [], defaultdict(list)
        for line in self.listed:
            old, row = self.sheet.rows[line][column] if column else "", found.get(line)
            new = cell(row, maximum, self.excused) if row else None
            if row is None or new is None or (simplified(old) in EXCUSES and new != self.excused):
                cells.append(old if number(old) is None or GROUPED.fullmatch(old) else number(old))
                kept += [row] if old and row else []
                continue
            cells.append(new)
            if points(old) is None and simplified(old) not in (*NO_GRADE, *EXCUSES):
                replaced[old].append(row)  # it may be an excuse in another language
        for old, own in replaced.items():
            warnings += warn(f"the grade replaces {old!r} in the sheet", own)
        return cells, warnings + warn("kept the grade or excuse that the sheet already has", kept)


def points(text: str | None) -> float | None:
    """A number of points that may have its thousands set off."""
    if text and GROUPED.fullmatch(text):
        text = text.replace(re.findall("[.,]", text)[0], "")
    return number(text or "")


def by_line(
    rows: Sequence[Row], sheet: Sheet, listed: Lines, lasting_numbers: bool = False
) -> tuple[dict[int, Row], list[str]]:
    """The row of one assignment that belongs on each line, and who on either side has none."""
    lines = list(listed)
    students = [replace(row.student, aliases=(row.listed_as,)) for row in rows]
    pairs = list(zip(rows, match(students, list(listed.values()), lasting_numbers), strict=True))
    found = {lines[place]: row for row, place in pairs if place is not None}
    absent = [who.name or who.id or who.lms_id for line, who in listed.items() if line not in found]
    unplaced = [row for row, place in pairs if place is None]
    warnings = warn(f"not exported, as they match no one line of {sheet.path.name}", unplaced)
    renumbered = [
        row
        for line, row in found.items()
        if row.score is not None and len({row.student.lms_id, listed[line].lms_id} - {""}) > 1
    ]
    warnings += warn(
        "numbered otherwise in the sheet, so check that it is the right one", renumbered
    )
    if absent:
        warnings.append(f"{rows[0].assignment}: in the sheet, but with no work: {listing(absent)}")
    return found, warnings


def by_user_name(columns: Columns) -> tuple[Table, list[str]]:
    """With no sheet to fill in: a line for each student whose id can be a user name."""
    rows = [row for own in columns.values() for row in own]
    made_up = [r for r in rows if not r.listed_as and r.student.lms_id]  # from a download's number
    scores = [
        {row.listed_as or row.student.id: cell(row) for row in own if row not in made_up}
        for own in columns.values()
    ]
    users = sorted({user for column in scores for user in column})
    table: Table = [[user, *(column.get(user) for column in scores)] for user in users]
    return table, warn("not exported, as their user name is not known. Give --sheet", made_up)


def cell(row: Row, maximum: float | None = None, excused: str | None = None) -> float | str | None:
    return excused if row.status is Status.EXCUSED else scaled(row, maximum or row.max_score)


def scaled(row: Row, maximum: float) -> float | None:
    if row.score is None:
        return None
    return round(row.score * (maximum / row.max_score if row.max_score else 1), 2)


def unfinished(rows: Sequence[Row]) -> list[str]:
    """What a teacher should know of one assignment's rows before they upload them."""
    scored = [row for row in rows if row.score is not None]
    unmarked = [row for row in scored if any(mark.score is None for mark in row.marks)]
    outdated = [
        r for r in scored if any(m.outdated and m.score and not m.automatic for m in r.marks)
    ]
    excused = [row for row in rows if row.status is Status.EXCUSED]
    return [
        *warn("no score", [row for row in rows if row.score is None and row not in excused]),
        *warn("excused, so they have no score", excused),
        *(
            f"{r.assignment}: {r.student.id} was {sentences.lateness(r)}"
            for r in scored
            if r.is_late
        ),
        *warn("written answers are not yet marked, and count as 0", unmarked),
        *warn("marks given to an earlier attempt still count", outdated),
        *warn("exported, but still to review", [r for r in scored if r.status is Status.REVIEW]),
    ]


def warn(what: str, rows: Iterable[Row]) -> list[str]:
    found = list(rows)
    names = listing(row.student.id for row in found)
    return [f"{found[0].assignment}: {what}: {names}"] if found else []
