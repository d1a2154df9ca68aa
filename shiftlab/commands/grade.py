import contextlib
import os
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from grader import settled
from grader.errors import InputError, listing
from grader.findings import Kind
from grader.model import Change, Row
from grader.report import terminal
from grader.run import launch, warm
from shiftlab.commands.shared import named_zone, open_course, say
from shiftlab.locations import sandbox

DRY_RUN = "This was a dry run: nothing was written."


def run(
    course: Path,
    download: Path | None,
    roster: Path | None,
    assignment: str | None,
    times: Path | None,
    zone: str | None,
    demos: bool,
    force: bool,
    dry_run: bool,
    anyway: bool,
    jobs: int | None,
    scheduler: str | None,
    unconfined: bool,
) -> int:
    local = named_zone(zone)
    if not (unconfined or scheduler) and (missing := launch.missing_confinement()):
        raise InputError(
            f"students' code cannot be confined here, for lack of {missing}. With --unconfined it "
            "runs anyway, and can read and change whatever you can, the gradebook included"
        )
    if times and not download:
        raise InputError("--times describes a download: name it after the course")
    files = {"download": download, "roster": roster, "times": times}
    asked = settled.request(assignment=assignment, demos=demos, zone=zone, **files)
    last = None if force or dry_run or anyway else settled.recall(course)
    if last and last.rows and asked in last.done:
        return _tell(course, last.rows, [], 0, dry_run)
    if not (unconfined or scheduler):  # libraries load on one core, and nbgrader on another
        wanted = warm.wanted_by_course(course, assignment, download or course / "submitted", demos)
        for libraries in (warm.FEWEST, *sorted(wanted)):
            launch.launcher(True).preload(libraries)

    from grader import grading
    from grader.platforms.any_sheet import read_roster
    from grader.record import decisions

    with (
        open_course(course, assignment, dry_run) as opened,
        _pool(scheduler, jobs) as (pool, workers),
    ):
        hidden = opened.private_paths(download, roster, times)
        if roster:
            for warning in opened.set_roster(read_roster(roster)):
                say(warning)
        if download:
            for warning in opened.collect(download, times, local):
                say(warning)
        opened.book.commit()
        folder = opened.course
        box = folder.settings.applied_to(sandbox(not unconfined, hidden), folder.root)
        work = grading.Grading(
            opened, pool, workers, grading.Options(box, demos, force, anyway), say
        )
        work.run()
        if unknown := decisions.match_names(opened.book):
            say(f"an extension or excuse fits no student yet: {listing(unknown)}")
        done = asked, settled.request(assignment=assignment)
        rows, changes = opened.report(work.problems, done if work.is_complete else ())
    for name, problem in work.problems.items():
        say(
            f"{name} was not graded, because its own solutions do not earn full marks:\n{problem}\n"
            f"  To grade it as it is, run again with --assignment {name} --anyway."
        )
    if rows or changes:
        return _tell(course, rows, changes, work.graded, dry_run) or int(bool(work.problems))
    if not work.problems:
        if assignment and not anyway:
            print(f"The solutions of {assignment} pass.")
        print(f"Nothing to grade. Name a download: shiftlab grade {course} download.zip")
    return int(bool(work.problems))


def _tell(course: Path, rows: list[Row], changes: list[Change], graded: int, dry_run: bool) -> int:
    """Print what a run did, and return 1 if the grader failed on any submission."""
    print(terminal.counts(rows, graded), terminal.list_changes(changes, dry_run), sep="\n")
    print(DRY_RUN if dry_run else terminal.next_steps(course, rows))
    return int(any(finding.kind is Kind.GRADER_FAILED for row in rows for finding in row.findings))


@contextlib.contextmanager
def _pool(scheduler: str | None, jobs: int | None) -> Iterator[tuple[Executor, int]]:
    """Where the jobs run, and how many at once. A thread mostly waits on a student's process."""
    if scheduler:
        from grader.run.cluster import cluster

        with cluster(scheduler) as (executor, threads):
            yield executor, jobs or threads
        return
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    pool = ThreadPoolExecutor(jobs or cores)
    try:
        yield pool, jobs or cores
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        launch.close_all()  # which ends the running jobs now, not at their time limits
        raise
    pool.shutdown()
