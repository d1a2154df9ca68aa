"""Where the gradebook lags behind `submitted/`."""

from collections.abc import Collection, Sequence
from pathlib import Path

from grader.collect.submitted import submissions
from grader.record.book import Book, Topic
from grader.release.assignment import Assignment


def fully_graded(book: Book, names: Collection[str], submitted_digest: str) -> set[str]:
    """Those of these assignments that were graded with `submitted/` just as it is now."""
    graded = book.memos(Topic.GRADED)
    return {name for name in names if graded.get(("", name)) == submitted_digest}


def changed_work(
    book: Book, submitted: Path, assignments: Sequence[Assignment], names: Collection[str]
) -> list[str]:
    """The work on the named assignments that has come, changed or gone since it was graded."""
    records = {
        (student, name): record
        for (student, name), record in book.records().items()
        if name in names and not record.is_removed
    }
    changed = set(records)
    for work in submissions(submitted, assignments) if records else ():
        owner = work.student.id, work.assignment
        if owner in records and records[owner].is_of(work):
            changed.remove(owner)
        elif work.assignment in names:
            changed.add(owner)
    dropped = book.dropped()
    return [f"{id}/{name}" for id, name in sorted(changed) if id not in dropped]
