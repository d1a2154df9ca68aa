"""What the name of a file in a platform's download says about it."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo

from grader.model import Student
from grader.sheets.dates import in_utc

NUMBERED = ("canvas", "moodle", "brightspace")  # whose key for an account is a number of their own


@dataclass(frozen=True, order=True)
class Account:
    """Who uploaded a file, as the download knows them. Filing decides which student that is."""

    platform: str  # empty for a plain folder
    key: str  # the platform's number, the user name or the folder's name
    name: str = ""
    batch: str = ""  # the folder of one Moodle download, in which each student has one number

    def as_student(self) -> Student:
        if self.platform in NUMBERED:
            return Student("", self.name, self.key)
        return Student(self.key, self.name)


@dataclass(frozen=True)
class Label:
    """What a name says of the attempt."""

    path: str  # the student's own name for the file; empty if it is no part of the work
    time: datetime | None = None
    order: int | None = None  # grows from one upload to the next
    late: bool = False
    unclear_time: str = ""  # as the name spells a time that cannot be read for sure


def pattern(form: str) -> re.Pattern[str]:
    """A platform's form of name, under any folders, which are the group `above`."""
    return re.compile(f"(?P<above>(?:[^/]*/)*?){form}", re.DOTALL)


def timed(path: str, local: datetime, zone: tzinfo | None) -> Label:
    """The order comes from the time as written, so it is the same whichever zone is given."""
    return Label(path, in_utc(local, zone), int(f"{local:%Y%m%d%H%M%S}"))
