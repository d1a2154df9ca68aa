"""One student's files, sorted into assignments, with one attempt chosen for each notebook."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from grader.collect.recognise import Catalogue, Known, file_name
from grader.collect.uploads import TIMESTAMP, Upload, is_notebook
from grader.findings import Finding, Kind, Weight
from grader.notebook import Notebook, parse_submitted
from grader.repair.steps import repair

MOST_FILES_NAMED = 10
EXPORTS = {".pdf": "a PDF", ".html": "an HTML export", ".htm": "an HTML export"}


@dataclass(eq=False)
class Attempt:
    upload: Upload
    notebook: Notebook
    known: Known
    doubt: Finding | None
    astray: bool  # handed in for another assignment

    @cached_property
    def answers(self) -> set[str]:
        return self.known.answers(self.notebook)

    @cached_property
    def answered(self) -> int:
        """How many of the notebook's questions have an answer, in their own cell or elsewhere."""
        return (
            repair(self.notebook, self.known.master, judged=False).answered if self.answers else 0
        )


@dataclass(frozen=True)
class Other:
    """A file that is none of the course's notebooks."""

    upload: Upload
    cause: str = ""  # why it is no attempt, if it may have been meant as one
    broken: bool = False  # it may hide an attempt


@dataclass
class Work:
    """What one student handed in for one assignment."""

    assignment: str
    chosen: dict[str, Attempt] = field(default_factory=dict)  # by master's name
    files: dict[str, bytes] = field(default_factory=dict)
    uploads: list[Upload] = field(default_factory=list)  # all that were weighed
    findings: list[Finding] = field(default_factory=list)
    rivals: list[Attempt] = field(default_factory=list)  # those that a person may prefer
    astray: bool = False

    @property
    def counted(self) -> list[Upload]:
        return [attempt.upload for attempt in self.chosen.values()] or self.uploads

    @property
    def time(self) -> datetime | None:
        return max((upload.time for upload in self.counted if upload.time), default=None)

    @property
    def late(self) -> bool:
        return any(upload.late for upload in self.counted)

    @property
    def contents(self) -> dict[str, bytes]:
        """The files as they belong in `submitted/`. Unreadable ones keep their names."""
        named = {file_name(name): attempt.upload for name, attempt in self.chosen.items()}
        kept = named or {upload.path: upload for upload in self.uploads}
        return self.files | {path: u.data for path, u in kept.items() if u.data is not None}


def sort_work(
    uploads: Sequence[Upload], catalogue: Catalogue, only: str | None = None, usual: str = ""
) -> list[Work]:
    """`usual` is the assignment that the rest of the download is about."""
    attempts: dict[str, list[Attempt]] = defaultdict(list)
    others: dict[str, list[Other]] = defaultdict(list)
    read = [_read(upload, catalogue, only) for upload in uploads]
    for item in read:
        if isinstance(item, Attempt):
            attempts[item.known.assignment].append(item)
    loose: list[Other] = []
    for item in read:
        if isinstance(item, Other):
            told = item.upload.folder
            if told is None and (item.cause or not attempts):
                told = only or catalogue.by_name(item.upload.name)
            (loose if told is None else others[told]).append(item)
    found = sorted({*attempts, *others} - {""}) or [usual]
    for item in loose:
        for name in [""] if item.broken and len(found) > 1 else found:
            others[name].append(item)
    names = sorted({*attempts, *others})
    works = [_work(name, attempts[name], others[name], catalogue) for name in names]
    return works + _left_empty([a for name in names for a in attempts[name]], names, only)


def _read(upload: Upload, catalogue: Catalogue, only: str | None) -> Attempt | Other:
    if upload.fault or upload.data is None:
        return Other(upload, upload.fault, broken=True)
    start, suffix = upload.data[:200].lstrip().lower(), "." + upload.name.rpartition(".")[2].lower()
    claims = is_notebook(upload.path) or ".ipynb." in upload.name and suffix in (".txt", ".json")
    if claims and start.startswith((b"%pdf", b"<!doctype html", b"<html")):
        suffix = ".pdf" if start.startswith(b"%") else ".html"
    if suffix in EXPORTS:
        return Other(upload, f"is {EXPORTS[suffix]}, not a notebook")
    if not claims and not (start.startswith(b"{") and b'"nbformat"' in upload.data):
        return Other(upload)
    try:
        notebook = parse_submitted(upload.data)
    except ValueError as error:
        return Other(upload, f"cannot be read: {error}" if upload.data else "is empty", broken=True)
    meant = upload.folder or only
    if not (match := catalogue.by_content(notebook, upload.path, meant)):
        return Other(
            upload, f"is a lesson or some other notebook{_title(notebook)}, not the exercise"
        )
    return Attempt(upload, notebook, *match, astray=meant not in (None, match.known.assignment))


def _title(notebook: Notebook) -> str:
    texts = (cell["source"] for cell in notebook["cells"] if cell.get("cell_type") == "markdown")
    title = next((text[2:62].split("\n")[0] for text in texts if text.startswith("# ")), "")
    return f" ({title!r})" if title else ""


def _left_empty(attempts: list[Attempt], filled: list[str], only: str | None) -> list[Work]:
    """The assignments for which only another assignment's notebook was handed in."""
    return list(
        {
            meant: Work(
                meant,
                findings=[
                    Kind.ONLY_OTHER_ASSIGNMENT.of(
                        path=attempt.upload.path, assignment=attempt.known.assignment
                    )
                ],
                astray=True,
            )
            for attempt in attempts
            if (meant := attempt.upload.folder or only) and meant not in filled
        }.values()
    )


def _work(name: str, attempts: list[Attempt], others: list[Other], catalogue: Catalogue) -> Work:
    work = Work(name, uploads=[item.upload for item in attempts] + [o.upload for o in others])
    if not attempts:
        causes = [Kind.BAD_FILE.of(path=o.upload.path, cause=o.cause) for o in others if o.cause]
        paths = [upload.path for upload in work.uploads]
        work.findings = causes[:MOST_FILES_NAMED] or [Kind.NO_NOTEBOOK.of(paths=paths)]
        return work
    for master in catalogue.assignments[name].masters:
        if rivals := [attempt for attempt in attempts if attempt.known.master is master]:
            work.chosen[master.name] = _choose(rivals, work)
        else:
            work.findings.append(Kind.NOTEBOOK_ABSENT.of(path=file_name(master.name)))
    work.astray = all(attempt.astray for attempt in work.chosen.values())
    for other in sorted(
        others, key=lambda other: (other.upload.order or 0, other.upload.time or datetime.min)
    ):
        _add_other(other, work)
    return work


def _choose(rivals: list[Attempt], work: Work) -> Attempt:
    best, name = rivals[0], file_name(rivals[0].known.master.name)
    if len(rivals) > 1:
        best, finding = _best(rivals, name)
        work.findings.append(finding)
        if finding.needs_person:
            work.rivals += [r for r in rivals if r.answers and r.answers != best.answers]
    if best.upload.name != name:
        work.findings.append(Kind.RENAMED.of(old=best.upload.name, new=name))
    if best.astray:
        work.findings.append(Kind.SENT_TO_OTHER_ASSIGNMENT.of(path=best.upload.name))
    if best.doubt:
        work.findings.append(best.doubt)
    return best


def _best(rivals: list[Attempt], name: str) -> tuple[Attempt, Finding]:
    """The latest of the most complete attempts. It is in doubt if another may be later."""
    tried = [rival for rival in rivals if rival.answers] or rivals
    tried = [rival for rival in tried if not rival.astray] or tried
    most = max(rival.answered for rival in tried)
    fullest = [rival for rival in tried if rival.answered == most]
    latest = [a for a in fullest if not any(_follows(b.upload, a.upload) for b in fullest)]
    best = max(
        latest or fullest,
        key=lambda a: (len(a.answers), sum(map(len, a.answers)), a.upload.name == name),
    )
    facts = {"taken": _label(best.upload), "count": len(rivals)}
    unlike = [rival.upload for rival in tried if rival.answers != best.answers]
    if later := [_label(other) for other in unlike if not _follows(best.upload, other)]:
        return best, Kind.TOOK_FULLEST.of(others=later, **facts)
    if beside := [_label(other) for other in unlike if _attached_together(best.upload, other)]:
        return best, Kind.TOOK_ONE_OF_SEVERAL.of(others=beside, **facts)
    same = all(rival.answers == best.answers for rival in rivals)
    return best, (Kind.TOOK_SAME if same else Kind.TOOK_LATEST).of(**facts)


def _attached_together(upload: Upload, other: Upload) -> bool:
    """Canvas numbers attachments, not attempts. Only `NAME-1` after `NAME` is surely a new one."""
    names = {re.sub(r"-\d+(?=\.\w+$)", "", each.name) for each in (upload, other)}
    return not (upload.time and other.time) and len(names) > 1


def _follows(upload: Upload, other: Upload) -> bool:
    if upload.order is not None and other.order is not None:
        return upload.order > other.order
    return bool(upload.time and other.time and upload.time > other.time)


def _label(upload: Upload) -> str:
    when = f" ({upload.time:%Y-%m-%d %H:%M} UTC)" if upload.time else ""
    return upload.path + when


def _add_other(other: Other, work: Work) -> None:
    upload, counted = other.upload, work.counted
    use = f"run {upload.name}" if is_notebook(upload.path) else upload.name  # as in `%run`
    is_used = any(use.encode() in (notebook.data or b"") for notebook in counted)
    may_matter = is_used or upload.name.endswith(".py")
    if other.broken:
        finding = Kind.BAD_FILE.of(path=upload.path, cause=other.cause)
        superseded = all(_follows(notebook, upload) for notebook in counted)
        work.findings.append(finding.weighing(Weight.NOTE) if superseded else finding)
    elif other.cause and not is_used:
        work.findings.append(Kind.LEFT_OUT.of(path=upload.path, cause=other.cause))
    elif upload.time and work.time and upload.time > work.time:  # it would escape a late penalty
        finding = Kind.FILE_CAME_LATER.of(path=upload.path)
        work.findings.append(finding.weighing(Weight.DOUBT) if may_matter else finding)
    elif (path := _beside(upload, counted)) and path != TIMESTAMP:
        work.files[path] = upload.data or b""
        if may_matter and all(upload.unclear_time != each.unclear_time for each in counted):
            work.findings.append(Kind.FILE_OF_OTHER_ATTEMPT.of(path=path))


def _beside(upload: Upload, notebooks: list[Upload]) -> str | None:
    """The file's path as a notebook would open it, unless it lies with some other attempt."""
    for notebook in notebooks:
        if upload.path.startswith(notebook.parent):
            return upload.path.removeprefix(notebook.parent)
    above = any(notebook.parent.startswith(upload.parent) for notebook in notebooks)
    return upload.name if above else None
