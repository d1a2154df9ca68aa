"""A command's hold on the gradebook and on `submitted/`: on the real ones, or on copies."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from grader.errors import InputError
from grader.record import backups
from grader.record.book import Book
from grader.release.course import Course
from grader.release.gradebook import refuse_unusable


@contextlib.contextmanager
def locked(
    course: Course, say: Callable[[str], None], back_up: bool
) -> Iterator[tuple[Book, Path]]:
    """A second command waits its turn."""
    course.private.mkdir(mode=0o700, exist_ok=True)
    lock = filelock.FileLock(course.private / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        say("Another run is using this course. Waiting for it to finish.")
        lock.acquire()
    try:
        refuse_unusable(course)
        if back_up:
            backups.keep_copy(course)
        course.note_format()
        with contextlib.closing(Book(course)) as book:
            yield book, course.submitted
        if back_up:
            backups.keep_copy(course)
    finally:
        lock.release()


@contextlib.contextmanager
def copied(course: Course) -> Iterator[tuple[Book, Path]]:
    if course.db_file is None:
        raise InputError("--dry-run needs a gradebook in SQLite, since it works on a copy")
    refuse_unusable(course)
    with tempfile.TemporaryDirectory() as folder:
        copy, submitted = Path(folder, "gradebook.db"), Path(folder, "submitted")
        if course.db_file.exists():
            backups.copy_database(course.db_file, copy)
        if course.submitted.is_dir():
            shutil.copytree(course.submitted, submitted, symlinks=True)
        with contextlib.closing(Book(course, course.db_url.set(database=str(copy)))) as book:
            yield book, submitted
