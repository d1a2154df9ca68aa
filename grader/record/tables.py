"""nbgrader's tables, and those that are added to its gradebook.

Statements go to the tables directly: nbgrader's object layer commits once per cell. The added
tables share the database so that a result and its scores are saved together or not at all.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from nbgrader import api
from sqlalchemy import JSON, Column, DateTime, Float, Integer, MetaData, String, Table

from grader import findings
from grader.findings import Finding, Kind, Weight
from grader.model import Submission
from grader.release.gradebook import PUBLISHED, RECORDS

assignment: Any = api.Assignment.__table__
notebook: Any = api.Notebook.__table__
student: Any = api.Student.__table__
submitted_assignment: Any = api.SubmittedAssignment.__table__
submitted_notebook: Any = api.SubmittedNotebook.__table__
grade: Any = api.Grade.__table__
comment: Any = api.Comment.__table__

added = MetaData()


def _owner(primary_key: bool = True) -> list[Column[str]]:
    return [
        Column(name, String(128), primary_key=primary_key) for name in ("student", "assignment")
    ]


record = Table(RECORDS, added, *_owner(), Column("details", JSON))  # a Record
roster = Table(
    "shiftlab_roster",
    added,
    Column("id", String(128), primary_key=True),
    Column("name", String(256)),
    Column("lms_id", String(128)),
)
# Each row's scores as the last run reported them, and why they may have changed since.
published = Table(
    PUBLISHED,
    added,
    *_owner(),
    *(Column(name, Float) for name in ("auto_score", "score", "late_penalty")),
    Column("filed_as", String(128)),
    Column("why", String(32)),
)
change = Table(
    "shiftlab_change",
    added,
    Column("id", Integer, primary_key=True),
    Column("time", DateTime),
    *_owner(primary_key=False),
    *(Column(name, Float) for name in ("old", "new", "old_auto", "new_auto")),
    Column("reasons", JSON),
)
# What a person has decided or a run must remember. Student and assignment may be empty.
memo = Table(
    "shiftlab_memo",
    added,
    Column("topic", String(64), primary_key=True),
    *_owner(),
    Column("value", JSON),
)


@dataclass
class Record:
    """What is known of a submission besides its scores. Cells are keyed as "notebook/cell"."""

    name: str = ""
    lms_id: str = ""
    readable: bool = True
    late: bool = False
    demos: bool = False
    findings: list[Finding] = field(default_factory=list)
    basis: dict[str, str] = field(default_factory=dict)  # digests of all that the score rests on
    provisional: bool = False  # the next run grades it again
    answers: dict[str, str] = field(default_factory=dict)  # checksums of what is marked
    tests: dict[str, str] = field(default_factory=dict)  # checksums
    auto_scores: dict[str, float | None] = field(default_factory=dict)  # as they were written
    outdated: list[str] = field(default_factory=list)  # marks that wait for a second look
    blank: list[str] = field(default_factory=list)
    advice: dict[str, list[str]] = field(default_factory=dict)  # its text, and the known mistake
    parts: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # each a PartResult
    by_nbgrader: bool = False
    own_feedback: bool = True  # false while the feedback page is nbgrader's

    @property
    def was_repaired(self) -> bool:
        return any(finding.weight is Weight.REPAIR for finding in self.findings)

    @property
    def is_removed(self) -> bool:
        return any(finding.kind is Kind.REMOVED for finding in self.findings)

    def is_of(self, work: Submission) -> bool:
        """Whether it was made for these very files. Format 1 does not tell, and is trusted."""
        return self.basis.get("work", work.digest) == work.digest

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"findings": findings.to_json(self.findings)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Record":
        if "findings" not in stored:  # format 1, where every mark with nbgrader's flag was outdated
            stored = findings.upgraded(stored)
            stored["answers"] = stored.pop("work")
            stored["outdated"] = list(stored["answers"])
        return replace(cls(**stored), findings=findings.from_json(stored["findings"]))
