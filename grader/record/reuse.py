"""Whether a run's results may be kept for later commands, and what they then rest on."""

from collections.abc import Iterable

from grader import settled
from grader.model import Row
from grader.record.book import Book, Topic

READ_OTHER_FILES = ("IncludeHeaderFooter", "AssignLatePenalties")  # among nbgrader's settings


def gradebook_digest(book: Book, rows: Iterable[Row]) -> str | None:
    """None if these results could change with anything but the course's files and its gradebook."""
    course, revealed = book.course, {name for _, name in book.memos(Topic.REVEALED)}
    would_last = (
        course.db_file is not None
        and not any(map(course.config.get, READ_OTHER_FILES))
        and all(map(settled.is_constant, settled.config_files(course.root)))
        and all(row.revealed for row in rows if row.assignment in revealed and row.marks)
    )
    return settled.contents(book.connection()) if would_last else None


def keep(book: Book, inputs: settled.State, digest: str, results: settled.Settled) -> None:
    """Call it once the reports are written, since a change to those ends the reuse too."""
    course = book.course
    assert course.db_file
    files = inputs | settled.state(course.outputs)
    settled.keep(course.root, files, course.db_file, digest, results)
