"""The submissions in nbgrader's `submitted/` folder, however it was filled."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from grader.collect import store
from grader.collect.attempts import Work, sort_work
from grader.collect.recognise import Catalogue
from grader.collect.store import Receipt
from grader.collect.uploads import LITTER, Upload, digest, in_entry, in_folder, read_all, stamped
from grader.findings import TIME_IN_DOUBT, Kind, distinct
from grader.model import Student, Submission
from grader.release.assignment import Assignment

ABOUT_SENDER = (Kind.NAME_DIFFERS, Kind.MAY_BE_LISTED)
# What a receipt says that stays true when the teacher changes the files.
NOT_ABOUT_FILES = (*ABOUT_SENDER, *TIME_IN_DOUBT)


def submissions(submitted: Path, assignments: Sequence[Assignment]) -> Iterator[Submission]:
    """Each student's work on each assignment, read one student at a time. Nothing is written."""
    catalogue = Catalogue(assignments)
    for entry in store.student_folders(submitted):
        if entry.is_symlink() or not os.access(entry.path, os.R_OK | os.X_OK):
            doubt = Kind.BAD_FILE.of(path=f"{entry.name}/", cause="is a link, or may not be read")
            yield _submission(Student(entry.name), Work("", findings=[doubt]), Receipt())
        else:
            yield from _of_student(Path(entry.path), catalogue)


def _of_student(home: Path, catalogue: Catalogue) -> Iterator[Submission]:
    entries = (e for e in os.scandir(home) if not e.is_dir(follow_symlinks=False))
    loose = [upload for e in entries if not LITTER.search(e.name) for upload in in_entry(e)]
    uploads, receipts = read_all(stamped(loose)), {}
    for name, folder in store.work_folders(home).items():
        assignment = "" if name == store.UNMATCHED else name
        ours = not assignment or assignment in catalogue.assignments
        if ours:
            files = read_all(
                stamped(replace(upload, folder=assignment) for upload in in_folder(folder))
            )
            if receipt := _receipt(folder, files):
                receipts[assignment] = receipt
            uploads += files
        elif not LITTER.search(name) and not (folder / store.RECEIPT).exists():
            uploads += read_all(stamped(in_folder(folder, f"{name}/")))
    works = {work.assignment: work for work in sort_work(uploads, catalogue)}
    for assignment, receipt in receipts.items():
        if receipt.digest == digest({}):  # nothing could be filed
            works.setdefault(assignment, Work(assignment))
    called = next((receipt.name for receipt in receipts.values() if receipt.name), "")
    for assignment, work in sorted(works.items()):
        receipt = receipts.get(assignment, Receipt())
        yield _submission(Student(home.name, receipt.name or called, receipt.lms_id), work, receipt)


def _receipt(folder: Path, files: list[Upload]) -> Receipt | None:
    """The folder's receipt, less what it says of files that have since been changed by hand."""
    try:
        receipt = store.read_receipt(folder)
    except ValueError:
        return Receipt(findings=[Kind.DAMAGED_RECEIPT.of(path=store.RECEIPT)])
    if receipt and receipt.was_moved_to(folder.parent.name):
        found = [finding for finding in receipt.findings if finding.kind not in ABOUT_SENDER]
        receipt = replace(receipt, name="", lms_id="", findings=found)
    if receipt and receipt.digest != digest({upload.path: upload.data for upload in files}):
        lasting = [finding for finding in receipt.findings if finding.kind in NOT_ABOUT_FILES]
        return replace(receipt, digest="", findings=[*lasting, Kind.CHANGED_BY_HAND.of()])
    return receipt


def _submission(student: Student, work: Work, receipt: Receipt) -> Submission:
    filed, found = receipt.findings, work.findings
    if receipt.digest and not receipt.originals:  # no notebook came in the download
        if work.chosen:  # and one has turned up since
            filed = [f for f in filed if f.kind in NOT_ABOUT_FILES or not f.needs_person]
        else:
            found = []  # the receipt names the cause, and knows of files that could not be filed
    time = work.time
    if not work.uploads and receipt.time:
        time = datetime.fromisoformat(receipt.time)
    return Submission(
        student,
        work.assignment,
        digest(work.contents),
        {name: attempt.notebook for name, attempt in work.chosen.items()},
        work.files,
        time,
        receipt.late,
        distinct(filed + found),
    )
