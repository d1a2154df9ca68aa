"""Every result of the course as it stands, with groups, extensions and late penalties applied."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from grader.model import Row
from grader.record import groups, writing
from grader.record.book import Book, Owner, Topic
from grader.record.lateness import Penalties
from grader.record.layout import read_layout
from grader.record.reading import Results
from grader.record.roll import Class, Roll
from grader.release.assignment import Assignment


@dataclass(frozen=True)
class Standing:
    rows: list[Row]
    dropped: set[Owner]  # the rows that are left out, as their students have left the course


def read(
    book: Book, submitted: Path, assignments: Iterable[Assignment], settle: Collection[str] = ()
) -> Standing:
    """Extensions and late penalties are brought up to date for the assignments in `settle`."""
    class_, penalties = Class.read(book, submitted), Penalties(book.course)
    extended = {name for _, name in book.memos(Topic.EXTENSION)} & set(settle)
    rows = list(class_.unmatched())
    for assignment in assignments:
        if layout := read_layout(book, assignment):
            name = assignment.name
            if class_.records[name]:
                groups.keep(book, name)
            roll = Roll(book, class_, name, layout)
            unscored = list(roll.own_rows())
            if name in extended:
                writing.grant_extensions(book, layout, name, roll.shared_out(unscored))
            results = Results(book, roll, penalties, settle=name in settle)
            rows += roll.shared_out(map(results.scored, unscored))
            writing.save_penalties(book, results.new_penalties)
    rows.sort(key=lambda row: (row.assignment, row.student.id))
    return Standing(
        [class_.decided(row) for row in rows if class_.is_enrolled(row)],
        {(row.student.id, row.assignment) for row in rows if not class_.is_enrolled(row)},
    )
