"""A course, opened for one command: its assignments, its gradebook and its reports."""

import contextlib
import functools
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from grader import settled
from grader.collect.downloads import file_download
from grader.errors import InputError
from grader.model import Change, Row, Student
from grader.record import access, changes, groups, reuse, set_aside, standing, ungraded, writing
from grader.record.book import Book, Topic
from grader.record.layout import read_layout
from grader.release import sources
from grader.release.assignment import Assignment
from grader.release.course import Course
from grader.report import feedback_folder, overview
from grader.report.feedback import Feedback

REMEMBERED_DOWNLOADS = 100


@dataclass
class Office:
    course: Course
    book: Book
    assignments: list[Assignment]
    only: str | None  # the one assignment that may be changed, if the command names one
    scope: dict[str, Assignment]  # those that may be changed
    submitted: Path
    is_rehearsal: bool  # the gradebook and `submitted/` are copies, and no other file is written
    inputs: settled.State  # as they were before they were read

    @functools.cached_property
    def feedback(self) -> dict[str, Feedback]:
        return {
            assignment.name: Feedback(self.course, assignment) for assignment in self.assignments
        }

    def collect(self, download: Path, times: Path | None, zone: tzinfo | None) -> list[str]:
        """File a download in `submitted/`, and return warnings."""
        if self.is_rehearsal and download.resolve() == self.course.submitted.resolve():
            download = self.submitted
        known = self.assignments, self.book.roster()
        warnings = file_download(
            download, self.submitted, *known, self.only, times, zone, self.move
        )
        self.inputs |= settled.state([self.course.submitted])
        return warnings

    def move(self, old: str, new: str, name: str, by_hand: bool = False) -> bool:
        """Give one submission's marks to the id under which its work now lies."""
        assignment = next((each for each in self.assignments if each.name == name), None)
        layout = read_layout(self.book, assignment) if assignment else None
        if moved := writing.move(self.book, layout, old, Student(new), name):
            changes.follow(self.book, old, new, name, listed=by_hand)
            if not by_hand:  # the roster has given the same student another id
                self.book.rename(old, new)
            self.book.commit()
            for step in () if self.is_rehearsal else (self.course.autograded, self.course.feedback):
                if (step / old / name).is_dir() and not (step / new / name).exists():
                    (step / new).mkdir(exist_ok=True)
                    (step / old / name).rename(step / new / name)
        return moved

    def clear_files(self, student: str, name: str) -> None:
        for step in () if self.is_rehearsal else (self.course.autograded, self.course.feedback):
            shutil.rmtree(step / student / name, ignore_errors=True)

    def private_paths(self, *given: Path | None) -> list[Path]:
        """What students' code must not read. The files given to any run stay among them."""
        new = [str(path.resolve()) for path in given if path]
        known = [path for path in self.book.memo(Topic.DOWNLOADS) or () if path not in new]
        paths = [*known, *new][-REMEMBERED_DOWNLOADS:]
        self.book.set_memo(Topic.DOWNLOADS, paths or None)
        return [*self.course.private_paths, self.submitted, *map(Path, paths)]

    def set_roster(self, students: list[Student]) -> list[str]:
        """Returns warnings. Its groups replace only those of an assignment that is named."""
        self.book.set_roster(students)
        if not self.only:
            return groups.offer(self.book, self.submitted, self.scope.values())
        for name in self.scope:
            groups.correct(self.book, name)
        return []

    @property
    def submitted_digest(self) -> str:
        return self.inputs[str(self.course.submitted)]

    def ungraded(self) -> list[str]:
        graded = ungraded.fully_graded(self.book, self.scope, self.submitted_digest)
        names = self.scope.keys() - graded
        return ungraded.changed_work(self.book, self.submitted, self.assignments, names)

    def rows(self) -> list[Row]:
        return standing.read(self.book, self.submitted, self.assignments).rows

    def report(
        self, problems: dict[str, str] | None = None, done: tuple[str, ...] = ()
    ) -> tuple[list[Row], list[Change]]:
        """Bring the reports in line with the gradebook. Also returns the scores that changed.

        `done` are the requests for which there is now nothing to grade.
        """
        current = self.scope.keys() - (problems or {}).keys()
        self.book.lock()
        now = standing.read(self.book, self.submitted, self.assignments, settle=current)
        rows, changed = now.rows, changes.publish(self.book, now)
        digest = None if problems or self.is_rehearsal else reuse.gradebook_digest(self.book, rows)
        graded = ungraded.fully_graded(self.book, self.scope, self.submitted_digest)
        self.book.commit()
        if not self.is_rehearsal:
            feedback = {name: self.feedback[name] for name in current}
            feedback_folder.update(self.course.feedback, feedback, rows, self.book)
            overview.write_grades(self.course, rows)
            history = changes.history(self.book)
            overview.write_report(self.course, self.assignments, rows, history, problems or {})
        if digest:
            reuse.keep(self.book, self.inputs, digest, settled.Settled(rows, graded, done))
        return rows, changed


@contextlib.contextmanager
def opened(
    course: Course,
    say: Callable[[str], None],
    only: str | None = None,
    rehearse: bool = False,
    back_up: bool = True,
) -> Iterator[Office]:
    """The course, held by this command alone. With `rehearse`, nothing in it changes."""
    inputs = settled.state([*course.inputs, *settled.config_files(course.root)])
    assignments = sources.assignments(course, say)
    names = [assignment.name for assignment in assignments]
    if only and only not in names:
        raise InputError(f"no assignment is called {only!r}: there are {', '.join(names)}")
    held = access.copied(course) if rehearse else access.locked(course, say, back_up)
    try:
        with held as (book, submitted):
            set_aside.refuse_renamed_notebooks(book, assignments)
            scope = {a.name: a for a in assignments if only in (None, a.name)}
            for name in sorted(book.removed_assignments() & scope.keys()):
                say(
                    f"left out {name}, which was removed from the gradebook. "
                    f"`nbgrader generate_assignment --force {name}` brings it back"
                )
                del scope[name]
            office = Office(course, book, assignments, only, scope, submitted, rehearse, inputs)
            if changes.has_unreported(book):
                changes.remember(book, office.rows())
                book.commit()
            yield office
    except (DatabaseError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        raise InputError(f"the gradebook of {course.root}: {cause}") from None
