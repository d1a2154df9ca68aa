"""What the grader finds out about a submission, as values. `grader.sentences` puts them in words.

Findings are stored in receipts and gradebooks by their kind's name, so a name never changes.
"""

import enum
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any


class Weight(enum.IntEnum):
    """What a finding means for a row's status. The heaviest finding decides."""

    NOTE = 0  # for the record
    REPAIR = 1  # stock nbgrader would have got this wrong
    DOUBT = 2  # a person must look


@enum.unique
class Kind(enum.Enum):
    def __init__(self, _: int, weight: Weight) -> None:
        self.weight = weight

    def of(self, **facts: Any) -> "Finding":
        """A finding of this kind. The facts must be plain JSON values."""
        return Finding(self, facts, self.weight)

    # Whose work it is.
    NAME_DIFFERS = enum.auto(), Weight.DOUBT
    MAY_BE_LISTED = enum.auto(), Weight.DOUBT
    NOT_ON_ROSTER = enum.auto(), Weight.NOTE
    SAME_NUMBER = enum.auto(), Weight.DOUBT
    TEAM_WORK = enum.auto(), Weight.NOTE
    TEAM_UNCLEAR = enum.auto(), Weight.DOUBT
    ACCEPTED = enum.auto(), Weight.NOTE
    # Which files were handed in.
    BAD_FILE = enum.auto(), Weight.DOUBT
    NO_NOTEBOOK = enum.auto(), Weight.DOUBT
    ONLY_OTHER_ASSIGNMENT = enum.auto(), Weight.DOUBT
    FITS_TWO_NOTEBOOKS = enum.auto(), Weight.DOUBT
    IDS_WITHOUT_TEXT = enum.auto(), Weight.DOUBT
    DAMAGED_RECEIPT = enum.auto(), Weight.DOUBT
    RENAMED = enum.auto(), Weight.REPAIR
    SENT_TO_OTHER_ASSIGNMENT = enum.auto(), Weight.REPAIR
    NOTEBOOK_ABSENT = enum.auto(), Weight.NOTE
    LEFT_OUT = enum.auto(), Weight.NOTE
    FILE_CAME_LATER = enum.auto(), Weight.NOTE
    FILE_OF_OTHER_ATTEMPT = enum.auto(), Weight.DOUBT
    CHANGED_BY_HAND = enum.auto(), Weight.NOTE
    NOTHING_HANDED_IN = enum.auto(), Weight.NOTE
    REMOVED = enum.auto(), Weight.NOTE
    # Which attempt counts.
    TOOK_SAME = enum.auto(), Weight.NOTE
    TOOK_LATEST = enum.auto(), Weight.NOTE
    TOOK_FULLEST = enum.auto(), Weight.DOUBT
    TOOK_ONE_OF_SEVERAL = enum.auto(), Weight.DOUBT
    EARLIER_WAS_FULLER = enum.auto(), Weight.DOUBT
    EARLIER_CAME_AGAIN = enum.auto(), Weight.DOUBT
    REPLACED_MAY_BE_LATER = enum.auto(), Weight.DOUBT
    # When it was handed in.
    MARKED_LATE = enum.auto(), Weight.NOTE
    LATE = enum.auto(), Weight.NOTE
    NO_TIME = enum.auto(), Weight.NOTE
    NO_TIME_IN_SHEET = enum.auto(), Weight.NOTE
    UNCLEAR_TIME = enum.auto(), Weight.NOTE
    TIME_OF_EARLIER_ATTEMPT = enum.auto(), Weight.NOTE
    PENALTY_UNKNOWN = enum.auto(), Weight.DOUBT
    # Repairs to a notebook.
    RESTORED_METADATA = enum.auto(), Weight.REPAIR
    RESTORED_CELL_TYPE = enum.auto(), Weight.REPAIR
    RESTORED_EDITED = enum.auto(), Weight.REPAIR
    RESTORED_MOVED = enum.auto(), Weight.REPAIR
    RESTORED_DELETED = enum.auto(), Weight.REPAIR
    MERGED_COPIES = enum.auto(), Weight.REPAIR
    ANSWER_ELSEWHERE = enum.auto(), Weight.REPAIR
    TEXT_ELSEWHERE = enum.auto(), Weight.REPAIR
    SKIPPED_PLATFORM_LINES = enum.auto(), Weight.REPAIR
    # What may have cost points through no fault of the student's. Each is a doubt if any were lost.
    DROPPED_CODE = enum.auto(), Weight.NOTE
    NEEDED_SKIPPED_LINE = enum.auto(), Weight.NOTE
    TIME_LIMIT = enum.auto(), Weight.NOTE
    MEMORY_LIMIT = enum.auto(), Weight.NOTE
    DISK_LIMIT = enum.auto(), Weight.NOTE
    PROCESS_LIMIT = enum.auto(), Weight.NOTE
    CRASH = enum.auto(), Weight.NOTE
    MISSING_PACKAGE = enum.auto(), Weight.NOTE
    MISSING_FILE = enum.auto(), Weight.NOTE
    MISSING_VARIABLE = enum.auto(), Weight.NOTE
    DENIED_FILE = enum.auto(), Weight.NOTE
    DENIED_NETWORK = enum.auto(), Weight.NOTE
    DENIED_CALL = enum.auto(), Weight.NOTE
    FAILED_COMMAND = enum.auto(), Weight.NOTE
    # Scoring and marking.
    NOTEBOOK_TIME_LIMIT = enum.auto(), Weight.DOUBT
    INCOMPLETE = enum.auto(), Weight.DOUBT
    KERNEL_FAILED = enum.auto(), Weight.DOUBT
    GRADER_FAILED = enum.auto(), Weight.DOUBT
    CREDIT_ABOVE_POINTS = enum.auto(), Weight.DOUBT
    REFERENCE_FAILS_TOO = enum.auto(), Weight.DOUBT
    NEW_WORK_WAITS = enum.auto(), Weight.DOUBT
    OTHER_DATA = enum.auto(), Weight.DOUBT
    NO_RESULT = enum.auto(), Weight.DOUBT
    RESCORED = enum.auto(), Weight.DOUBT
    TEAMMATES_DATA = enum.auto(), Weight.DOUBT
    OUTDATED_MARK = enum.auto(), Weight.DOUBT
    OUTDATED_OVERRIDE = enum.auto(), Weight.DOUBT
    MARK_ABOVE_POINTS = enum.auto(), Weight.DOUBT
    MARK_SET_ASIDE = enum.auto(), Weight.NOTE
    GRADED_BY_NBGRADER = enum.auto(), Weight.NOTE
    # A finding that format 1 stored as a sentence.
    STORED_SENTENCE = enum.auto(), Weight.NOTE


WITHOUT_TIME = (Kind.NO_TIME_IN_SHEET, Kind.UNCLEAR_TIME)  # where one was to be expected
TIME_IN_DOUBT = (*WITHOUT_TIME, Kind.TIME_OF_EARLIER_ATTEMPT)


@dataclass(frozen=True)
class Finding:
    kind: Kind
    facts: dict[str, Any]
    weight: Weight

    @property
    def needs_person(self) -> bool:
        return self.weight is Weight.DOUBT

    def weighing(self, weight: Weight) -> "Finding":
        return replace(self, weight=weight)


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    kept: list[Finding] = []
    for finding in findings:
        if finding not in kept:
            kept.append(finding)
    return kept


def to_json(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [{"kind": f.kind.name, "facts": f.facts, "weight": f.weight.name} for f in findings]


def from_json(stored: Iterable[dict[str, Any]]) -> list[Finding]:
    return [Finding(Kind[f["kind"]], f["facts"], Weight[f["weight"]]) for f in stored]


def upgraded(fields: dict[str, Any]) -> dict[str, Any]:
    """A receipt or record of format 1, with its lists of sentences made into stored findings."""
    weights = {"doubts": Weight.DOUBT, "losses": Weight.DOUBT}
    weights |= {"repairs": Weight.REPAIR, "notes": Weight.NOTE}
    findings = (
        Kind.STORED_SENTENCE.of(text=text).weighing(weight)
        for name, weight in weights.items()
        for text in fields.get(name, ())
    )
    rest = {name: value for name, value in fields.items() if name not in weights}
    return rest | {"findings": to_json(findings)}
