"""Grade what is new or changed in a course's `submitted/` folder, and record the results."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field, replace

from tqdm import tqdm

from grader import reference
from grader.collect.submitted import submissions
from grader.findings import Kind
from grader.judge import job, plan
from grader.judge.job import Job, Result
from grader.judge.own_data import on_own_data
from grader.limits import Sandbox
from grader.model import Submission, Why
from grader.office import Office
from grader.record import autograded_folder, cells, changes, teams, triage, writing
from grader.record.book import Owner, Topic
from grader.record.layout import Layout, read_layout
from grader.record.tables import Record
from grader.release.assignment import Assignment

SAVE_EVERY = 1.0  # seconds. Between saves the gradebook is free for markers to write to.
QUEUED_PER_WORKER = 3  # so that memory does not grow with the class
PASSING_FAULTS = (Kind.TIME_LIMIT, Kind.GRADER_FAILED)  # which a second try, alone, may not meet
MAX_RETRIES = 200  # submissions kept for a second try in this run; the rest get it in the next


@dataclass(frozen=True)
class Options:
    sandbox: Sandbox
    demos: bool = False
    force: bool = False
    anyway: bool = False  # grade an assignment even if its own solutions fail


@dataclass
class Batch:
    """One assignment's part in a run."""

    assignment: Assignment
    triage: triage.Triage
    job: Job  # all but a student's work
    groups: dict[str, str]  # each student's
    proof: reference.Proof | None = None  # made before the first submission is graded
    layout: Layout | None = None  # of the gradebook once it follows the source; None if refused
    waiting: list[str] = field(default_factory=list)


@dataclass
class Grading:
    office: Office
    pool: Executor
    workers: int
    options: Options
    say: Callable[[str], None]
    graded: int = 0
    problems: dict[str, str] = field(default_factory=dict)  # by assignment

    def __post_init__(self) -> None:
        self.book, self.course = self.office.book, self.office.course
        self.batches: dict[str, Batch] = {}
        self.running: dict[Future[Result], Submission] = {}
        self.to_retry: list[tuple[Submission, Result]] = []
        self.reasons: dict[Owner, Why] = {}  # for grading what has not been saved yet
        self.unsaved: list[tuple[Submission, Result, Record, Record]] = []
        self.saved = time.monotonic()

    def run(self) -> None:
        if self.office.only:  # so a teacher can try an assignment before handing it out
            self._prove(self._batch(self.office.only))
        total = sum(path.is_dir() for path in self.course.submitted.glob("[!.]*/[!.]*"))
        with tqdm(total=total, unit=" submissions", disable=None, leave=False) as self.progress:
            for work in self._to_grade():
                self.running[self.pool.submit(job.run, self._job(work))] = work
                while len(self.running) >= QUEUED_PER_WORKER * self.workers:
                    self._record_finished()
            while self.running:
                self._record_finished()
        self._save()
        for work, first in self.to_retry:  # alone this time, and for good
            second = _result(self.pool.submit(job.run, self._job(work)))
            better = min(second, first, key=lambda result: (not result.scored, result.lost))
            self._record(work, replace(better, provisional=not second.scored))
            self._save()
        for name, batch in self.batches.items():
            self.book.set_memo(Topic.WAITING, sorted(batch.waiting) or None, assignment=name)
        for name in self.office.scope.keys() - self.problems.keys():
            self.book.set_memo(Topic.GRADED, self.office.submitted_digest, assignment=name)
        self.book.commit()

    @property
    def is_complete(self) -> bool:
        """Whether another run would have nothing to grade."""
        return not any(record.provisional for record in self.book.records().values())

    def _to_grade(self) -> Iterator[Submission]:
        unseen = {owner: r for owner, r in self.book.records().items() if self._covers(owner[1])}
        recorded = {(r.basis.get("work"), owner[1]): owner for owner, r in unseen.items()}
        perhaps_moved, left = [], {name: self._left(name) for name in ("", *self.office.scope)}
        for work in submissions(self.office.submitted, self.office.assignments):
            record = unseen.pop((work.student.id, work.assignment), None)
            twin = None if record else recorded.get((work.digest, work.assignment))
            if work.student.id in left.get(work.assignment, ()):
                if not record or not record.is_of(work):
                    self.say(
                        f"left out new work of {work.student.id}, who was dropped from the course"
                    )
            elif twin and not (self.office.submitted / twin[0] / twin[1]).exists():
                perhaps_moved.append((work, twin))
            elif self._covers(work.assignment) and self._is_due(work, record):
                yield work
            else:
                self.progress.update()
        for work, twin in perhaps_moved:
            if twin in unseen and self.office.move(twin[0], work.student.id, twin[1], by_hand=True):
                del unseen[twin]
            if self._is_due(work, self.book.record(work.student.id, work.assignment)):
                yield work
        self._withdraw({owner: r for owner, r in unseen.items() if owner[0] not in left[owner[1]]})

    def _left(self, name: str) -> set[str]:
        """The dropped students whose work on an assignment is nobody else's."""
        return self.book.removed() | (self.book.dropped() - self.book.groups(name).keys())

    def _covers(self, assignment: str) -> bool:
        return not assignment or assignment in self.office.scope

    def _is_due(self, work: Submission, record: Record | None) -> bool:
        if not work.assignment:
            return not record or record.basis != triage.of_work(work)
        batch = self._batch(work.assignment)
        why = Why.ASKED if self.options.force else batch.triage.why(work, record)
        if why and not self._prove(batch):
            if not record or not record.is_of(work):
                batch.waiting.append(work.student.id)
            return False
        if why:
            self.reasons[work.student.id, work.assignment] = why
        return why is not None

    def _withdraw(self, gone: dict[Owner, Record]) -> None:
        """Work that has left `submitted/` loses its score, and keeps its marks for its return."""
        for (student, name), record in gone.items():
            if not name:
                self.book.forget_record(student, name)
            elif not record.is_removed:
                changes.expect(self.book, [student], name, Why.REMOVED)
                writing.withdraw(self.book, self._batch(name).triage.layout, student, name, record)
                if not record.by_nbgrader:
                    self.office.clear_files(student, name)

    def _batch(self, name: str) -> Batch:
        if name not in self.batches:
            assignment, settings = self.office.scope[name], self.course.settings
            for master in assignment.masters:
                plan.validate(f"source/{name}/{master.name}.ipynb", master.complete)
            cells.fill_generated_tests(self.book, assignment)
            basis, layout = (
                triage.of_assignment(assignment, settings),
                read_layout(self.book, assignment),
            )
            sandbox, demos = self.options.sandbox, self.options.demos
            self.batches[name] = Batch(
                assignment,
                triage.Triage(self.book, assignment, layout, basis, demos, self.book.dealt(name)),
                Job(
                    name,
                    assignment.masters,
                    {},
                    {},
                    sandbox,
                    settings.limits,
                    settings.ignored_stderr,
                    demos,
                ),
                self.book.groups("" if self.book.memo(Topic.GROUPS, "", name) is None else name),
            )
        return self.batches[name]

    def _prove(self, batch: Batch) -> bool:
        """Whether the assignment may be graded."""
        if batch.proof is None:
            self._save()
            name = batch.assignment.name

            def run(job_: Job) -> Result:
                running = self.pool.submit(job.run, job_)
                self.office.feedback[name].prepare()  # while the libraries load
                return _result(running)

            batch.proof = proof = reference.prove(run, batch.job, batch.assignment)
            if proof.problem and self.options.anyway:
                self.book.set_memo(Topic.ANYWAY, batch.triage.basis, assignment=name)
            if (
                proof.problem
                and self.book.memo(Topic.ANYWAY, assignment=name) != batch.triage.basis
            ):
                self.problems[name] = proof.problem
                return False
            if proof.problem:
                self.say(f"{name} is graded although its own solutions fail:\n{proof.problem}")
            if proof.real_kernel:
                self.say(
                    f"{name} is graded in its real kernel, as its solutions need. That is slower."
                )
            cells.save(self.book, batch.assignment)
            self.book.commit()
            batch.layout = read_layout(self.book, batch.assignment)
        return batch.layout is not None

    def _job(self, work: Submission) -> Job:
        batch = self.batches.get(work.assignment)
        if not (batch and batch.proof and work.notebooks):
            return Job("", (), {}, {}, self.options.sandbox)
        files, proof = batch.assignment.files_with(work.files), batch.proof
        proven = replace(batch.job, real_kernel=proof.real_kernel, plots=proof.plots)
        theirs = replace(proven, notebooks=work.notebooks, files=files)
        dealt = batch.triage.dealt
        teammates = map(dealt.of, teams.teammates(work.student, batch.groups))
        return on_own_data(theirs, dealt.of(work.student.id), list(filter(None, teammates)))

    def _record_finished(self) -> None:
        for future in wait(self.running, SAVE_EVERY, FIRST_COMPLETED).done:
            work, result = self.running.pop(future), _result(future)
            self._record(work, result)
            may_pass = any(finding.kind in PASSING_FAULTS for finding in result.findings)
            if result.provisional and may_pass and len(self.to_retry) < MAX_RETRIES:
                self.to_retry.append((work, result))
            self.graded += 1
            self.progress.update()
        if time.monotonic() > self.saved + SAVE_EVERY or len(self.running) < self.workers:
            self._save()

    def _record(self, work: Submission, result: Result) -> None:
        batch = self.batches.get(work.assignment)
        record = self.book.record(work.student.id, work.assignment)
        new = Record(basis=triage.of_work(work), demos=self.options.demos)
        if batch and batch.proof:
            record = batch.triage.earlier(work, record)
            new.basis |= batch.triage.basis
            result = replace(result, findings=result.findings + batch.proof.doubts(result))
            if not self.office.is_rehearsal:
                folder = self.course.autograded / work.student.id / work.assignment
                autograded_folder.write(
                    folder, work, work.files | batch.assignment.files, result.notebooks
                )
        self.unsaved.append(
            (work, replace(result, notebooks={}, plots={}), record or Record(), new)
        )

    def _save(self) -> None:
        by_reason = defaultdict(list)
        for work, result, old, new in self.unsaved:
            batch = self.batches.get(work.assignment)
            writing.write(self.book, batch.layout if batch else None, work, result, old, new)
            if why := self.reasons.pop((work.student.id, work.assignment), None):
                by_reason[work.assignment, why].append(work.student.id)
        for (name, why), students in by_reason.items():
            changes.expect(self.book, students, name, why)
        self.book.commit()
        self.unsaved, self.saved = [], time.monotonic()


def _result(future: Future[Result]) -> Result:
    try:
        return future.result()
    except Exception as error:  # one submission must not stop the rest; the next run retries it
        return Result.failed(error)
