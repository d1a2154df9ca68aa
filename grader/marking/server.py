"""The marking page's web server. It answers only this machine, this page and its token."""

import asyncio
import contextlib
import json
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tornado.httpserver
import tornado.netutil
import tornado.web

from grader import office
from grader.errors import InputError
from grader.marking import doubts
from grader.marking.answers import Marking, Refused
from grader.record.book import Book
from grader.record.layout import read_layout
from grader.record.roll import Class
from grader.release import sources
from grader.release.course import Course
from grader.release.gradebook import refuse_unusable
from grader.report.questions import questions
from grader.report.rendering import render

HOSTS = ("127.0.0.1", "localhost")
REPORT_AFTER = 1.5  # seconds from a mark to the reports, in which more marks may gather
MAX_REQUEST = 2**20  # bytes


class MarkRequests:
    """The page's requests about marks. They never wait for a grading run to end."""

    def __init__(self, course: Course) -> None:
        sources.assignments(course, lambda _: None)  # which refuses what is no course
        refuse_unusable(course)
        self.course, self.book = course, Book(course)
        self.markings: dict[str, Marking] = {}
        self.unreported = threading.Event()

    def overview(self) -> dict[str, Any]:
        found, class_ = [], Class.read(self.book, self.course.submitted)
        for assignment in sources.assignments(self.course, lambda _: None):
            layout, asked = read_layout(self.book, assignment), questions(assignment)
            for slot in (
                s for s in (layout.slots if layout else ()) if not s.automatic and s.key in asked
            ):
                assert layout
                id = f"{assignment.name}/{slot.key}"
                marking = Marking(self.book, assignment.name, layout, slot, asked[slot.key])
                marking.members = self.markings[id].members if id in self.markings else {}
                self.markings[id] = marking
                if entries := marking.entries(class_).values():
                    waiting = sum(entry.waits for entry in entries)
                    found.append(
                        {"id": id, "title": f"{assignment.name}: {slot.title}", "waiting": waiting}
                    )
        return {"questions": found}

    def question(self, id: str, names: bool) -> dict[str, Any]:
        return self._marking(id).describe(Class.read(self.book, self.course.submitted), bool(names))

    def mark(
        self,
        id: str,
        answer: str,
        version: str,
        ticks: list[int],
        score: float | None,
        comment: str,
    ) -> dict[str, Any]:
        points = None if score is None else float(score)
        saved = self._marking(id).save(answer, version, list(map(int, ticks)), points, str(comment))
        self.unreported.set()
        return saved

    def worth(self, id: str, item: int, worth: float) -> dict[str, Any]:
        changed = self._marking(id).set_worth(int(item), float(worth))
        self.unreported.set()
        return {"changed": changed}

    def _marking(self, id: str) -> Marking:
        if id not in self.markings:
            raise Refused("There is no such question. Load the page again.")
        return self.markings[id]


class QueueRequests:
    """The requests that need the whole course, and so may wait for a grading run."""

    def __init__(
        self, course: Course, regrade: Callable[[str], None], unreported: threading.Event
    ) -> None:
        self.course, self.regrade, self.unreported = course, regrade, unreported

    def queue(self) -> dict[str, Any]:
        with self._opened() as opened:
            return doubts.queue(opened)

    def decide(self, student: str, assignment: str, seen: list[str], choice: str) -> dict[str, Any]:
        with self._opened() as opened:
            needs_grading = doubts.decide(opened, student, assignment, seen, choice)
        if needs_grading:
            self.regrade(assignment)
        self.unreported.set()
        return self.queue()

    def report(self, back_up: bool) -> None:
        self.unreported.clear()
        with self._opened(back_up) as opened:
            opened.report()

    def _opened(self, back_up: bool = False) -> contextlib.AbstractContextManager[office.Office]:
        return office.opened(self.course, lambda _: None, back_up=back_up)


class Handler(tornado.web.RequestHandler):
    def initialize(self, token: str, requests: dict[str, tuple[ThreadPoolExecutor, Any]]) -> None:
        self.token, self.requests = token, requests

    def prepare(self) -> None:
        request = self.request
        given = request.headers.get("X-Token") or self.get_query_argument("token", "")
        is_own_page = request.headers.get("Origin") in (None, f"http://{request.host}")
        if not (
            request.host_name in HOSTS
            and is_own_page
            and secrets.compare_digest(given.encode(), self.token.encode())
        ):
            self.set_status(403)
            self.finish("Open the address that the command printed.")

    def get(self, name: str) -> None:
        nonce = secrets.token_urlsafe()
        self.set_header(
            "Content-Security-Policy",
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; "
            "img-src data:; connect-src 'self'; frame-ancestors 'none'; base-uri 'none'",
        )
        self.set_header("Referrer-Policy", "same-origin")
        self.set_header("Cache-Control", "no-store")
        self.finish(render("mark.html", nonce=nonce))

    async def post(self, name: str) -> None:
        try:
            thread, method = self.requests[name]
            arguments = json.loads(self.request.body)
            self.finish(await asyncio.wrap_future(thread.submit(lambda: method(**arguments))))
        except (Refused, InputError, KeyError, TypeError, ValueError) as error:
            self.set_status(400)
            self.finish({"error": str(error)})


async def serve(
    course: Course,
    port: int,
    ready: Callable[[str], None],
    regrade: Callable[[str], None],
    say: Callable[[str], None],
) -> None:
    """Serve until cancelled. `ready` gets the address, and `regrade` grades one assignment."""
    marks_thread, office_thread = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
    marks = marks_thread.submit(MarkRequests, course).result()
    cases = QueueRequests(course, regrade, marks.unreported)

    def released(method: Any) -> Any:
        """Whatever happens, no lock on the gradebook outlasts a request."""

        def call(**arguments: Any) -> Any:
            try:
                return method(**arguments)
            finally:
                marks.book.db.rollback()

        return call

    requests = {
        m.__name__: (marks_thread, released(m))
        for m in (marks.overview, marks.question, marks.mark, marks.worth)
    }
    requests |= {method.__name__: (office_thread, method) for method in (cases.queue, cases.decide)}
    token = secrets.token_urlsafe(24)
    routes: Any = [(r"/(\w*)", Handler, {"token": token, "requests": requests})]
    application = tornado.web.Application(routes, log_function=lambda handler: None)
    sockets = tornado.netutil.bind_sockets(port, HOSTS[0])
    tornado.httpserver.HTTPServer(application, max_body_size=MAX_REQUEST).add_sockets(sockets)
    ready(f"http://{HOSTS[0]}:{sockets[0].getsockname()[1]}/?token={token}")

    async def report(back_up: bool = False) -> None:
        try:
            await asyncio.wrap_future(office_thread.submit(cases.report, back_up))
        except (InputError, OSError) as error:  # such as grades.csv being open in Excel
            say(f"the marks are saved, but the reports could not follow: {error}")

    try:
        await report(back_up=True)  # in case the last server was killed before its reports
        while True:
            await asyncio.sleep(REPORT_AFTER)
            if marks.unreported.is_set():
                await report()
    finally:
        await report(back_up=True)
