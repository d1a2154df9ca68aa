"""What every part of the grader speaks of: students, their submissions, and their results."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from grader.findings import Finding, Kind, Weight
from grader.notebook import Notebook


@dataclass(frozen=True)
class Student:
    """What one source says of a student. A sheet or a download may leave any field empty."""

    id: str  # in the gradebook, also the name of their folder in `submitted/`
    name: str = ""
    lms_id: str = ""  # the platform's own number for the student, which exports match on
    aliases: tuple[str, ...] = field(default=(), compare=False)  # further ids, such as an email
    group: str = field(default="", compare=False, repr=False)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.id, *self.aliases)))


@dataclass
class Submission:
    """One student's work on one assignment."""

    student: Student
    assignment: str  # empty if its files could be matched to none
    digest: str  # of its files
    notebooks: dict[str, Notebook] = field(default_factory=dict)  # by master's name, unrepaired
    files: dict[str, bytes] = field(default_factory=dict)  # other files, by relative path
    time: datetime | None = None  # UTC, without a zone, as nbgrader keeps it
    late: bool = False  # the platform says so
    findings: list[Finding] = field(default_factory=list)


class Status(enum.StrEnum):
    GRADED = "graded"
    REPAIRED = "repaired"
    REVIEW = "review"
    UNREADABLE = "unreadable"
    MISSING = "missing"
    EXCUSED = "excused"


def status_of(findings: Iterable[Finding]) -> Status:
    """That of readable work."""
    heaviest = max((finding.weight for finding in findings), default=Weight.NOTE)
    return {Weight.DOUBT: Status.REVIEW, Weight.REPAIR: Status.REPAIRED}.get(
        heaviest, Status.GRADED
    )


@dataclass(frozen=True)
class Mark:
    """The result of one cell with points."""

    name: str
    automatic: bool
    points: float
    score: float | None  # the marker's if there is one; None while it waits for a marker
    auto_score: float | None
    advice: str = ""  # safe to show to the student
    mistake: str = ""
    comment: str = ""
    outdated: bool = False  # the marker saw an earlier answer or an earlier test
    key: str = ""  # "notebook/cell"
    parts: tuple[dict[str, Any], ...] = ()  # how each criterion of a private key was met


@dataclass(frozen=True)
class Row:
    """One student's result on one assignment. Every report is made from these."""

    student: Student
    assignment: str
    status: Status
    auto_max: float
    max_score: float
    auto_score: float | None = None  # None if the work could not be graded
    score: float | None = None  # with marks given by hand, less the late penalty
    late_penalty: float = 0
    marks: tuple[Mark, ...] = ()
    findings: tuple[Finding, ...] = ()
    own_feedback: bool = True  # false where the feedback page is nbgrader's, and stays so
    filed_as: str = ""  # the id that the work lies under, which for a team is another's
    listed_as: str = ""  # the student's id on the roster
    work: str = ""  # a digest of the files
    source: str = ""  # and one of the assignment as it was when they were graded
    revealed: bool = False  # the feedback shows hidden tests and keys

    @property
    def needs_person(self) -> bool:
        return any(finding.needs_person for finding in self.findings)

    @property
    def team(self) -> str:
        """The team whose work this is or may be, if any."""
        kinds = Kind.TEAM_WORK, Kind.TEAM_UNCLEAR
        return next((f.facts["team"] for f in self.findings if f.kind in kinds), "")

    @property
    def is_late(self) -> bool:
        return any(finding.kind in (Kind.LATE, Kind.MARKED_LATE) for finding in self.findings)

    @property
    def to_mark(self) -> int:
        return sum(mark.score is None or mark.outdated for mark in self.marks)

    @property
    def comments(self) -> str:
        return "\n".join(f"{mark.name}: {mark.comment}" for mark in self.marks if mark.comment)


class Why(enum.Enum):
    """Why a submission is graded again, or its score has changed. The names are stored."""

    NEW_WORK = enum.auto()
    FILING = enum.auto()
    SOURCE = enum.auto()
    SETTINGS = enum.auto()
    ASKED = enum.auto()
    RETRY = enum.auto()
    UPGRADE = enum.auto()
    RESTORED = enum.auto()
    OUTSIDE = enum.auto()
    PENALTY = enum.auto()
    MOVED = enum.auto()
    REMOVED = enum.auto()
    DROPPED = enum.auto()
    EXCUSED = enum.auto()
    TEAM = enum.auto()
    SET_ASIDE = enum.auto()


@dataclass(frozen=True)
class Change:
    """A score that differs from the one reported before. None is no score."""

    time: datetime
    student: str
    assignment: str
    old: float | None
    new: float | None
    old_auto: float | None
    new_auto: float | None
    reasons: tuple[Why, ...]
