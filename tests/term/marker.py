"""`shiftlab mark` in a process of its own, and its page's requests without a browser."""

import contextlib
import json
import subprocess
import threading
import time
import urllib.error
import urllib.request
from dataclasses import dataclass

from grader.marking.server import QueueRequests
from grader.release.course import Course
from tests.commands import SCRIPTS
from tests.grading.homework import ANSWER, ESSAY, USUAL, grade

GUIDE = """\
Squares grow fast, since $x^2$ doubles its rate whenever x doubles, and so it soon passes any line.

**Marking guide**, one point each:

1. Says that it grows.
2. Says why.
3. Gives an example."""
GUIDED = (ANSWER, *USUAL[1:3], ESSAY | {"source": GUIDE})
QUESTION = "hw/hw/why"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Marker:
    address: str
    process: subprocess.Popen

    def request(self, name, body=None, **headers):
        """The status and the text of the reply."""
        home, token = self.address.split("?token=")
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(home + name, data, {"X-Token": token} | headers)
        try:
            with DIRECT.open(request) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def ask(self, name, status=200, **body):
        found, text = self.request(name, body)
        assert found == status, text
        return json.loads(text)

    def question(self, id=QUESTION, names=False):
        self.ask("overview")
        return self.ask("question", id=id, names=names)

    def answer(self, text):
        (found,) = (answer for answer in self.question()["answers"] if text in answer["html"])
        return found

    def mark(self, answer, ticks=(), score=None, comment="", status=200):
        seen = {"answer": answer["id"], "version": answer["version"]}
        return self.ask(
            "mark", status, id=QUESTION, **seen, ticks=ticks, score=score, comment=comment
        )

    def decide(self, student, words):
        """Take the choice that has these words, and return the cases that are left."""
        choice = _choice(self.ask("queue"), student, words)
        return [case["student"] for case in self.ask("decide", **choice)["cases"]]


def decide(course, student, words):
    """As `Marker.decide`, but with no server to start, and the reports follow at once."""
    requests = QueueRequests(Course(course), lambda _: grade(course), threading.Event())
    requests.decide(**_choice(requests.queue(), student, words))
    requests.report(back_up=False)


def _choice(queue, student, words):
    (case,) = (case for case in queue["cases"] if case["student"] == student)
    (label,) = (choice["label"] for choice in case["choices"] if words in choice["label"])
    return {"student": student, "assignment": case["assignment"], "seen": case["doubts"], "choice": label}  # fmt: skip


@contextlib.contextmanager
def marking(course):
    command = [SCRIPTS / "shiftlab", "mark", course, "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Marker(process.stdout.readline().split()[-1], process)
        finally:
            process.kill()


def eventually(read, expected, seconds=60):
    deadline = time.monotonic() + seconds
    while read() != expected and time.monotonic() < deadline:
        time.sleep(0.1)
    assert read() == expected
