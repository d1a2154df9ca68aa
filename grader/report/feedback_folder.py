"""Keeping `feedback/` in line with the rows: a page for each that has work, and no other."""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from grader.model import Row
from grader.record.book import Book, Owner
from grader.report.feedback import EXCHANGE_FILES, STAMP_WITHIN, Feedback

STAMP = re.compile(rb'data-stamp="[0-9a-f]+"')  # which only the pages written here have


def update(root: Path, feedback: Mapping[str, Feedback], rows: Iterable[Row], book: Book) -> None:
    """Only the assignments in `feedback` are touched."""
    with_work = [row for row in rows if row.filed_as and row.assignment in feedback]
    _remove_stale(root, feedback, {(row.student.id, row.assignment) for row in with_work}, book)
    for row in with_work:
        if row.own_feedback:
            feedback[row.assignment].write(row)


def _remove_stale(
    root: Path, feedback: Mapping[str, Feedback], owners: set[Owner], book: Book
) -> None:
    """A page that no row renews could go on showing another's work, or what is hidden again.

    One under a name that the gradebook does not know is the teacher's copy.
    """
    notebooks = book.notebooks()
    for student in _names(root) & (book.students().keys() | book.removed()):
        for name in feedback.keys() & _names(root, student):
            masters = feedback[name].assignment.masters if (student, name) in owners else ()
            for stale in notebooks[name].keys() - {master.name for master in masters}:
                if _is_ours(page := root / student / name / f"{stale}.html"):
                    _remove(page)


def _names(*folder: str | Path) -> set[str]:
    try:
        return set(os.listdir(os.path.join(*folder)))  # noqa: PTH118, PTH208  (pathlib is slower)
    except OSError:
        return set()


def _is_ours(page: Path) -> bool:
    with contextlib.suppress(OSError), page.open("rb") as file:
        return bool(STAMP.search(file.read(STAMP_WITHIN)))
    return False


def _remove(page: Path) -> None:
    """Its folders go with their last page."""
    page.unlink()
    if _names(page.parent) <= set(EXCHANGE_FILES):
        for name in EXCHANGE_FILES:
            page.with_name(name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # the student may have other assignments
            page.parent.rmdir()
            page.parent.parent.rmdir()
