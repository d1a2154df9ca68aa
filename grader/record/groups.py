"""The groups that hold for each assignment: the roster's at the time when it was first graded."""

from collections.abc import Iterable
from pathlib import Path

from grader.findings import Kind
from grader.record.book import Book, Topic
from grader.record.layout import read_layout
from grader.record.roll import Class, Roll
from grader.release.assignment import Assignment


def keep(book: Book, name: str) -> None:
    """Give a graded assignment the roster's groups, unless it has its own. Those may be none."""
    if book.memo(Topic.GROUPS, assignment=name) is None:
        correct(book, name)


def correct(book: Book, name: str) -> None:
    book.set_memo(Topic.GROUPS, book.groups(), assignment=name)


def offer(book: Book, submitted: Path, assignments: Iterable[Assignment]) -> list[str]:
    """Let those that were graded without groups take the roster's, and return warnings.

    They do so only if that leaves no doubt whose work counts.
    """
    without = [a for a in assignments if book.memo(Topic.GROUPS, assignment=a.name) == {}]
    if not (without and book.groups()):
        return []
    class_, warnings = Class.read(book, submitted), []
    for assignment in without:
        name, layout = assignment.name, read_layout(book, assignment)
        correct(book, name)
        rows = Roll(book, class_, name, layout).to_score() if layout else ()
        if any(finding.kind is Kind.TEAM_UNCLEAR for row in rows for finding in row.findings):
            book.set_memo(Topic.GROUPS, {}, assignment=name)
            warnings.append(
                f"{name} does not look like team work, so the roster's groups do not apply "
                f"to it. If they should, add --assignment {name}"
            )
    return warnings
