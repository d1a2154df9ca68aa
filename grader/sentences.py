"""Findings in words: once for the teacher, and once for the student.

A student's sentence quotes nothing that their code raised, which could carry a hidden input.
"""

import string
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, NamedTuple

from grader.errors import listing
from grader.findings import Finding, Kind
from grader.model import Change, Row, Status, Why


class Wording(NamedTuple):
    teacher: str  # a phrase, since several stand in one note
    student: str = ""  # empty if it does not concern them


WORDINGS = {
    Kind.NAME_DIFFERS: Wording("the platform calls this student {sent}, and the roster {listed}"),
    Kind.MAY_BE_LISTED: Wording("{sent} may be {listed} on the roster"),
    Kind.NOT_ON_ROSTER: Wording("not on the roster"),
    Kind.SAME_NUMBER: Wording(
        "{others} has the same number on Moodle, and may be the same sender under another name"
    ),
    Kind.TEAM_WORK: Wording("the work of {team}", "This is the work of your team, {team}."),
    Kind.TEAM_UNCLEAR: Wording(
        "it is not clear whether the work of {ids} counts for all of {team}"
    ),
    Kind.ACCEPTED: Wording("a person has looked at this and accepted it"),
    Kind.BAD_FILE: Wording("{path} {cause}", "Your file {path} {cause}."),
    Kind.NO_NOTEBOOK: Wording("no notebook, only {paths}", "There was no notebook, only {paths}."),
    Kind.ONLY_OTHER_ASSIGNMENT: Wording(
        "{path} is a notebook of {assignment}", "Your file {path} is a notebook of {assignment}."
    ),
    Kind.FITS_TWO_NOTEBOOKS: Wording("{path} could as well be {other}"),
    Kind.IDS_WITHOUT_TEXT: Wording("{path} has the cell ids of {notebook} but not its text"),
    Kind.DAMAGED_RECEIPT: Wording("{path} is damaged. Grade the download again"),
    Kind.RENAMED: Wording("renamed {old} to {new}", "Your file {old} was graded as {new}."),
    Kind.SENT_TO_OTHER_ASSIGNMENT: Wording(
        "{path} was handed in for another assignment",
        "You handed in {path} for another assignment. It counts for this one.",
    ),
    Kind.NOTEBOOK_ABSENT: Wording("{path} was not handed in", "You did not hand in {path}."),
    Kind.LEFT_OUT: Wording(
        "left out {path}, which {cause}", "Your file {path} was not used, as it {cause}."
    ),
    Kind.FILE_OF_OTHER_ATTEMPT: Wording(
        "a copy of {path} came with another attempt, in no known order"
    ),
    Kind.FILE_CAME_LATER: Wording(
        "left out {path}, which came after the attempt that counts",
        "Your file {path} was not used, as it came after the attempt that counts.",
    ),
    Kind.CHANGED_BY_HAND: Wording("changed by hand since it was filed"),
    Kind.NOTHING_HANDED_IN: Wording("nothing was handed in"),
    Kind.REMOVED: Wording("its work is no longer in submitted/. Any marks are kept for its return"),
    Kind.TOOK_SAME: Wording("took {taken} of {count} copies, all with the same answers"),
    Kind.TOOK_LATEST: Wording(
        "took {taken} of {count} copies, the latest with answers",
        "Of your {count} copies, {taken} was graded: the latest with answers.",
    ),
    Kind.TOOK_FULLEST: Wording(
        "took {taken} of {count} copies, the most complete, but {others} may be later",
        "Of your {count} copies, {taken} was graded: the most complete.",
    ),
    Kind.TOOK_ONE_OF_SEVERAL: Wording(
        "took {taken}, the last attached, but {others} came with it and has other answers",
        "You attached several notebooks, and {taken} was graded.",
    ),
    Kind.EARLIER_WAS_FULLER: Wording(
        "an earlier submission, now in .replaced/, had more answers in {notebook}",
        "Your latest submission was graded. An earlier one had more answers in {notebook}.",
    ),
    Kind.EARLIER_CAME_AGAIN: Wording(
        "a later download holds an earlier submission again, and the newer one was kept",
        "An earlier submission of yours arrived again. The newer one was graded.",
    ),
    Kind.REPLACED_MAY_BE_LATER: Wording(
        "it replaced a submission, now in .replaced/, that may be the later one"
    ),
    Kind.MARKED_LATE: Wording("LATE"),
    Kind.LATE: Wording("{seconds:duration} late", "It was handed in {seconds:duration} late."),
    Kind.NO_TIME: Wording("no time of submission is known, so no late penalty applies"),
    Kind.NO_TIME_IN_SHEET: Wording("the sheet of times has none that is surely this student's"),
    Kind.UNCLEAR_TIME: Wording("the time {spelt} cannot be read for sure"),
    Kind.TIME_OF_EARLIER_ATTEMPT: Wording("it came with no time, so an earlier attempt's counts"),
    Kind.PENALTY_UNKNOWN: Wording("its late penalty may be too low. Give its time with --times"),
    Kind.RESTORED_METADATA: Wording(
        "restored missing cell metadata",
        "The notebook had lost the labels of its cells, and they were put back.",
    ),
    Kind.RESTORED_CELL_TYPE: Wording(
        "changed a cell's type back ({cells})",
        "These cells were switched between code and text, and were switched back: {cells}.",
    ),
    Kind.RESTORED_EDITED: Wording(
        "restored cells that differ from the source ({cells})",
        "The teacher's version of these cells was used: {cells}.",
    ),
    Kind.RESTORED_MOVED: Wording(
        "restored moved cells ({cells})", "These cells were moved back: {cells}."
    ),
    Kind.RESTORED_DELETED: Wording(
        "restored deleted cells ({cells})", "These cells were missing, and were put back: {cells}."
    ),
    Kind.MERGED_COPIES: Wording(
        "merged duplicated cells ({cells})", "Copies of these cells were merged: {cells}."
    ),
    Kind.ANSWER_ELSEWHERE: Wording(
        "took answers from other cells ({cells})",
        "These answers were found in other cells: {cells}.",
    ),
    Kind.TEXT_ELSEWHERE: Wording(
        "put text from a new cell before the marker ({cells})",
        "Text from a new cell was taken as your answer to: {cells}.",
    ),
    Kind.SKIPPED_PLATFORM_LINES: Wording(
        "skipped lines that install packages or use Colab",
        "Lines that install packages or use Colab were skipped.",
    ),
    Kind.DROPPED_CODE: Wording(
        "changes to the teacher's code were undone ({cells})",
        "Your changes to the teacher's code did not run: {cells}.",
    ),
    Kind.NEEDED_SKIPPED_LINE: Wording(
        "its code lacks a name, which a skipped line may have set",
        "Your code may have needed one of the skipped lines.",
    ),
    Kind.TIME_LIMIT: Wording(
        "its code ran past the time limit", "Your code ran past the time limit."
    ),
    Kind.MEMORY_LIMIT: Wording("its code ran out of memory", "Your code ran out of memory."),
    Kind.DISK_LIMIT: Wording("its code ran out of disk space", "Your code ran out of disk space."),
    Kind.PROCESS_LIMIT: Wording(
        "its code reached the limit on processes, threads or open files",
        "Your code reached the limit on processes, threads or open files.",
    ),
    Kind.CRASH: Wording("its code crashed its process", "Your code crashed Python."),
    Kind.MISSING_PACKAGE: Wording(
        "its code imports a package that is not available at grading{detail:aside}",
        "Your code imports a package that is not available at grading.",
    ),
    Kind.MISSING_FILE: Wording(
        "its code opens a file that is not there at grading{detail:aside}",
        "Your code opens a file that is not there at grading.",
    ),
    Kind.MISSING_VARIABLE: Wording(
        "its code reads an environment variable that is not set at grading{detail:aside}",
        "Your code reads an environment variable that is not set at grading.",
    ),
    Kind.DENIED_FILE: Wording(
        "its code opens a file that grading denies{detail:aside}",
        "Your code opens a file that it may not open at grading.",
    ),
    Kind.DENIED_NETWORK: Wording(
        "its code tried to use the network, which grading denies",
        "Your code tried to use the network, and there is none at grading.",
    ),
    Kind.DENIED_CALL: Wording(
        "its code tried something that grading denies",
        "Your code tried something that is not allowed at grading.",
    ),
    Kind.FAILED_COMMAND: Wording(
        "its code runs a program that failed, perhaps only at grading",
        "Your code runs a program that failed.",
    ),
    Kind.NOTEBOOK_TIME_LIMIT: Wording(
        "not graded: it ran for more than {seconds:g} seconds",
        "Your notebook ran for more than {seconds:g} seconds, and was stopped.",
    ),
    Kind.INCOMPLETE: Wording("some of its tests have no score. Grade it again with --force"),
    Kind.KERNEL_FAILED: Wording("its code may need the real kernel, in which it could not be run"),
    Kind.GRADER_FAILED: Wording("not graded: {cause}", "The grader failed on it."),
    Kind.CREDIT_ABOVE_POINTS: Wording(
        "the test {cell} ends in a number above its points, which nbgrader refuses as partial "
        "credit"
    ),
    Kind.REFERENCE_FAILS_TOO: Wording(
        "it earns nothing on {cells}, and neither do the solutions",
        "The fault in {cells} may lie with the test.",
    ),
    Kind.NEW_WORK_WAITS: Wording(
        "this result is for earlier work: the new work waits until the solutions pass",
        "This result is for your earlier submission.",
    ),
    Kind.OTHER_DATA: Wording(
        "worked on {used}, and was scored on their own data, {own}",
        "Your notebook was worked on {used}, but your data are {own}. It was scored on those.",
    ),
    Kind.NO_RESULT: Wording(
        "it has answers, but none could be read after a run from top to bottom",
        "Your answers could not be read after your notebook was run from top to bottom.",
    ),
    Kind.RESCORED: Wording("nbgrader has given it other scores since. Run `shiftlab grade`"),
    Kind.TEAMMATES_DATA: Wording("worked on a teammate's data, {used}, and was scored on those"),
    Kind.OUTDATED_MARK: Wording("the mark for {cell} was given to an earlier attempt"),
    Kind.OUTDATED_OVERRIDE: Wording(
        "what the marker gave for {cell} is set aside, as the code or the test has changed since"
    ),
    Kind.MARK_ABOVE_POINTS: Wording("the mark for {cell} is above its {points:g} points"),
    Kind.MARK_SET_ASIDE: Wording(
        "what the marker gave for {cells} is set aside until the source has that name again"
    ),
    Kind.GRADED_BY_NBGRADER: Wording("graded by nbgrader, and left as it is"),
    Kind.STORED_SENTENCE: Wording("{text}", "{text}."),
}
REASONS = {
    Why.NEW_WORK: "the work has changed",
    Why.FILING: "its time or its receipt has changed",
    Why.SOURCE: "the assignment's source has changed",
    Why.SETTINGS: "a setting has changed",
    Why.ASKED: "graded again on request",
    Why.RETRY: "graded again, as the last try was in doubt",
    Why.UPGRADE: "graded again by this version",
    Why.RESTORED: "graded again, as nbgrader had replaced or removed the result",
    Why.OUTSIDE: "changed outside this grader",
    Why.PENALTY: "the late penalty has changed",
    Why.MOVED: "the work has moved to another student",
    Why.REMOVED: "the work is no longer in submitted/",
    Why.DROPPED: "the student was removed from the course",
    Why.EXCUSED: "the student was excused",
    Why.TEAM: "the team or its result has changed",
    Why.SET_ASIDE: "a mark is set aside, as its cell has left the source or has another grade id",
}


def headline(rows: Iterable[Row]) -> str:
    counts = Counter(row.status for row in rows)
    labels = {status: "to review" if status is Status.REVIEW else status for status in Status}
    return (", ".join(f"{counts[s]} {labels[s]}" for s in Status if counts[s]) or "No work") + "."


def total(row: Row) -> str:
    """For the student."""
    if row.status is Status.EXCUSED:
        return "You are excused from this assignment."
    if row.score is None:
        return "Not graded. This is not a score of 0. Please talk to your teacher."
    text = f"{row.score:g} of {row.max_score:g} points"
    if row.late_penalty:
        text += f", after a late penalty of {row.late_penalty:g}"
    waiting = "1 answer waits" if row.to_mark == 1 else f"{row.to_mark} answers wait"
    return f"{text}. {waiting} for a marker." if row.to_mark else f"{text}."


def lateness(row: Row) -> str:
    """How late a row is, and what that cost."""
    late = [finding for finding in row.findings if finding.kind is Kind.LATE]
    cost = f"cost {row.late_penalty:g} points" if row.late_penalty else "cost nothing"
    return f"{for_teacher(late) or 'marked late by the platform'}, which {cost}"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def score(value: float | None) -> str:
    return "no score" if value is None else f"{value:g}"


def scores(change: Change) -> str:
    """Such as `12 to 15`. The automatic scores are added where they tell another story."""
    text = f"{score(change.old)} to {score(change.new)}"
    automatic = f"{score(change.old_auto)} to {score(change.new_auto)}"
    return text if automatic == text else f"{text} (automatic: {automatic})"


def reasons(change: Change) -> str:
    return "; ".join(REASONS[why] for why in change.reasons)


def duration(seconds: float) -> str:
    """Such as `2 days, 3 hours and 1 minute`. Seconds show only below a minute."""
    span = timedelta(seconds=max(1, round(seconds)))
    counts = {"day": span.days, "hour": span.seconds // 3600, "minute": span.seconds // 60 % 60}
    counts = {unit: n for unit, n in counts.items() if n} or {"second": span.seconds}
    *larger, last = (counted(n, unit) for unit, n in counts.items())
    return f"{', '.join(larger)} and {last}" if larger else last


class _Formatter(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "duration":
            return duration(value)
        if format_spec == "aside":
            return f" ({value})" if value else ""
        return listing(value) if isinstance(value, list) else format(value, format_spec)


def for_teacher(findings: Iterable[Finding]) -> str:
    """One note, with what needs a person first."""
    ordered = sorted(findings, key=lambda finding: -finding.weight)
    return "; ".join(_Formatter().format(WORDINGS[f.kind].teacher, **f.facts) for f in ordered)


def for_student(findings: Iterable[Finding]) -> list[str]:
    sentences = (_Formatter().format(WORDINGS[f.kind].student, **f.facts) for f in findings)
    return list(dict.fromkeys(filter(None, sentences)))
