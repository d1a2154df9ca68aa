"""The marking page, the feedback and the class report, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests import browser
from tests.commands import grades, seeded, shiftlab
from tests.grading.homework import grade, graded, make, mark, results, submit, work
from tests.term.marker import GUIDED, eventually, marking

pytestmark = pytest.mark.slow
SCRIPTED = "<img src=x onerror='window.ran = 1'> [a](javascript:ran=1) <script>ran = 1</script>"
OVERFLOWS = "document.documentElement.scrollWidth > innerWidth"


def scores(course):
    return sorted(float(score) for score, _ in results(course).values())


def test_marking_by_keys_alone(tmp_path):
    blank = make(tmp_path, *GUIDED)
    for number in range(3):
        submit(tmp_path, f"pupil{number}", work(blank, why=f"Number {number}. {SCRIPTED}"))
    grade(tmp_path)
    with marking(tmp_path) as marker, browser.page() as page:
        errors = []
        page.on("pageerror", errors.append)
        page.goto(marker.address)
        expect(page.locator("#position")).to_contain_text("3 to mark")
        assert "pupil" not in page.content()
        page.keyboard.type("13c")
        page.keyboard.type("Say why: 2 < 3.\n")
        page.keyboard.type("2q\n")  # with the same comment
        page.keyboard.type("a\n")
        expect(page.locator("#done")).to_contain_text("Every answer")
        eventually(lambda: scores(tmp_path), [11, 12, 13])
        assert (
            sum(row["comments"] == "why: Say why: 2 < 3." for row in grades(tmp_path).values()) == 2
        )

        page.reload()
        expect(page.locator("#done")).to_contain_text("Nothing needs a person")
        page.get_by_role("button", name="Mark answers").click()
        page.get_by_label("Worth of item 2").fill("0,5")
        page.keyboard.press("Tab")
        expect(page.get_by_role("status")).to_contain_text("2 marks changed")
        eventually(lambda: scores(tmp_path), [10.5, 12, 12.5])
        page.get_by_label("Show names").check()
        expect(page.locator("#position")).to_contain_text("by pupil")

        marker.process.kill()
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("Not saved")
        assert page.evaluate("window.ran") is None and not errors


def test_one_enter_too_many_marks_nothing(tmp_path):
    blank = make(tmp_path, *GUIDED)
    submit(tmp_path, "ann", work(blank))
    grade(tmp_path)
    mark(tmp_path, "ann", 3)
    for student in ("ann", "bob"):
        submit(tmp_path, student, work(blank, why=f"New, by {student}."))
    grade(tmp_path)
    with marking(tmp_path) as marker, browser.page() as page:
        page.goto(marker.address)
        for left in (2, 1):  # one has no mark, and one the mark of an earlier answer
            expect(page.locator("#position")).to_contain_text(f"{left} to mark")
            page.keyboard.press("Enter")
            expect(page.get_by_role("status")).to_contain_text("press 0")
            expect(page.locator("#position")).to_contain_text(f"{left} to mark")
            page.keyboard.type("10\n")
            expect(page.get_by_role("status")).to_contain_text("Saved")
        eventually(lambda: set(results(tmp_path, "score", "to_mark").values()), {("10", "0")})


def test_a_number_and_a_doubt_on_a_phone(tmp_path):
    cell = graded(
        "why", "### BEGIN SOLUTION\n42\n### END SOLUTION", solution=True, grade=True, points=2
    )
    blank = make(tmp_path, *GUIDED[:3], cell)
    submit(tmp_path, "ann", work(blank, "import os; os.abort()", f"print({SCRIPTED!r})"))
    grade(tmp_path)
    with marking(tmp_path) as marker, browser.page(browser.PHONE) as page:
        page.goto(marker.address)
        expect(page.locator("#answer .printed")).to_contain_text(SCRIPTED)
        page.keyboard.type("1.5\n")
        assert not page.evaluate(OVERFLOWS)
        page.get_by_role("button", name="Needs a person").click()
        expect(page.locator("#queue")).to_contain_text("crashed")
        page.get_by_role("button", name="Accept").click()
        expect(page.locator("#done")).to_contain_text("Nothing needs a person")
        eventually(lambda: results(tmp_path)["ann"], ("1.5", "graded"))


def test_the_report_and_the_feedback_fit_a_phone_and_open_in_jupyterlab(tmp_path):
    course = seeded(tmp_path / "class")
    shiftlab("init", course, "--sample", tmp_path / "sample.zip")
    shiftlab("grade", course, tmp_path / "sample.zip")
    with browser.page(browser.PHONE) as page:
        for path in (next(course.glob("feedback/student02*/*/*.html")), course / "report.html"):
            page.goto(path.as_uri())
            page.locator("details").evaluate_all("all => all.forEach(fold => fold.open = true)")
            assert not page.evaluate(OVERFLOWS)
        text = page.inner_text("body")
        assert "student03" in text.partition("Repaired work")[2] and "**" not in text
    with browser.jupyterlab(course) as server, browser.page() as page:
        page.goto(server.url("lab/tree/report.html"))
        frame = page.frame_locator("iframe")
        frame.get_by_text("Marking guide for").click()
        expect(frame.get_by_role("listitem").last).to_be_visible()
        assert not frame.locator("a[href]:not([href^=http])").count()  # JupyterLab refuses those
