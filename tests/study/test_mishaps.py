"""What goes wrong for hurried, honest people, in Chromium."""

# ruff: noqa: F811

from contextlib import ExitStack

import pytest
from PIL import Image

from tests.browser import PHONE, browser, open_page, scrolls_sideways  # noqa: F401
from tests.llm import providers
from tests.llm.scripted import Answer, Fault
from tests.study.browsing import (
    another_tab,
    begin_conversation,
    click,
    dashboard,
    expect,
    press,
    sees,
    send,
    votes_of,
)
from tests.study.service import NAMES, Service, write_study
from tests.study.site import AGE, MESSAGES, link, listening, pid, talking

pytestmark = pytest.mark.service

QUESTIONS = {name: f"Which had more {name}?" for name in ("sense", "style", "tact", "wit", "pace")}


@pytest.fixture
def study(tmp_path):
    """Serve a study. Calling again restarts it on the same port, with the new settings."""
    service = Service(tmp_path / "study.toml")
    with ExitStack() as stack:

        def start(**settings):
            stack.close()
            write_study(tmp_path, **settings)
            return stack.enter_context(listening(service))

        yield start


def are_one_size(pair):
    a, b = (side.bounding_box() for side in pair.all())
    return all(abs(a[length] - b[length]) < 1 for length in ("width", "height"))


def both_sides_are_in_view(page, labels):
    """At the last question, labelled, and in frames of one size."""
    page.locator("#ballot fieldset").last.scroll_into_view_if_needed()
    for side, label in zip(page.locator(".recap section").all(), labels, strict=True):
        expect(side).to_be_in_viewport(ratio=1)
        expect(side.get_by_role("heading").first).to_have_text(label)
    return are_one_size(page.locator(".recap section")) and not scrolls_sideways(page)


def test_one_person_is_enrolled_once_and_only_by_agreeing(study, open_page):
    service = study(questions=[AGE], comparisons=1)
    page = open_page(service.url, viewport=PHONE)
    tab = another_tab(page, service.url)
    page.get_by_role("radio", name="55+").check()
    press(page, "Enter")
    sees(page, 'please press "I agree, start"')
    assert not service.site.rows("raters")
    # A double tap sends the form twice, and the first answer's cookie is never taken.
    page.evaluate("""() => {
        const form = document.querySelector("form"), agree = form.querySelector("[value=yes]");
        const body = new URLSearchParams(new FormData(form, agree));
        return fetch("/", { method: "POST", body, credentials: "omit" });
    }""")
    click(page, "I agree, start")
    (first,) = service.site.rows("raters")
    sees(page, first.name)

    click(tab, "I do not agree")
    sees(tab, "what you have answered is stored")
    sees(tab, first.name)

    click(page, "Start as another person")
    page.get_by_role("radio", name="18-34").check()
    click(page, "I agree, start")
    sees(page, service.site.rows("raters")[1].name)
    assert [row.groups["age"] for row in service.site.rows("raters")] == ["55+", "18-34"]


def test_prolifics_links(study, open_page, keys):
    prolific = {"completion_code": "DONE1", "full_code": "FULL1", "signed": keys.settings}
    service = study(questions=[AGE], quotas={"age": {"55+": 0}}, comparisons=1, prolific=prolific)

    def join(address, age):
        page.goto(service.url + address)
        page.get_by_role("radio", name=age).check()
        click(page, "I agree, start")

    page = open_page(service.url + link(1), viewport=PHONE)
    sees(page, "Please open the study from Prolific again")
    join(keys.signed(link(1)), "55+")
    sees(page, "FULL1")
    page.go_back()
    if page.get_by_role("radio", name="18-34").count():  # The browser may have kept the form.
        page.get_by_role("radio", name="18-34").check()
        click(page, "I agree, start")
    sees(page, "The study is full")

    join(keys.signed(f"/?PROLIFIC_PID={pid(2)}"), "18-34")
    sees(page, pid(2))
    theirs, without_session = page.url, f"{service.url}/?PROLIFIC_PID={pid(2)}"
    page.goto(service.url)
    sees(page, "please open it from Prolific again")
    page.goto(without_session)
    assert page.url == theirs
    sees(open_page(without_session), "in the browser where you began")

    join(f"/?PROLIFIC_PID={pid(3)}&STUDY_ID=study1&SESSION_ID=0a1b2c3d4e5z", "55+")
    page.get_by_role("radio", name="Tie").check()
    click(page, "Submit")
    sees(page, "would see their code here")
    assert "DONE1" not in page.content() and service.site.votes().empty
    assert [row.status for row in service.site.rows("raters")] == ["full", "active", "finished"]


def test_images_are_graded_on_a_phone_once_both_have_loaded(study, open_page, tmp_path, cli):
    for name, size in zip(NAMES, [(1600, 900), (90, 160)], strict=False):
        Image.new("RGB", size, "teal").save(tmp_path / f"{name}.webp")
    items = [{"name": name, "image": f"{name}.webp"} for name in NAMES[:2]]
    settings = {"items": items, "dimensions": QUESTIONS, "comparisons": 1}
    service = study(**settings)
    page = open_page(service.url, viewport=PHONE)
    page.route("**/image/b", lambda route: route.abort())
    click(page, "I agree, start")
    sees(page, "An image did not load")
    expect(page.get_by_role("button", name="Submit")).to_be_disabled()
    page.unroute("**/image/b")
    page.get_by_role("link", name="Try again").click()
    expect(page.get_by_role("button", name="Submit")).to_be_enabled()
    assert are_one_size(page.locator(".pair img"))
    assert both_sides_are_in_view(page, "AB")

    def vote():
        for group in page.locator("#ballot fieldset").all():
            group.get_by_role("radio").last.check()
        click(page, "Submit")

    study(**settings, grades={"style": 5})  # while the old questions are on the page
    vote()
    sees(page, "The questions have changed")
    page.get_by_role("link", name="Continue").click()
    sees(page, "B much better")
    vote()
    sees(page, "Thank you")
    assert votes_of(cli, service.settings)["grade"].tolist() == ["-1", "-2", "-1", "-1", "-1"]


@pytest.mark.parametrize("count", [7, 11])
def test_a_scale_is_one_row_or_one_column_and_no_text_is_stretched(study, open_page, count):
    items = [{"name": NAMES[0], "text": "Short."}, {"name": NAMES[1], "text": "Long. " * 500}]
    labels = [f"Unquestionably number {number}" for number in range(count)]
    page = open_page(study(items=items, grades={"overall": labels}).url)
    click(page, "I agree, start")
    sees(page, labels[0])
    for width in (1280, 660, 375):
        page.set_viewport_size({"width": width, "height": 667})
        boxes = [choice.bounding_box() for choice in page.locator(".choice").all()]
        assert 1 in (len({box["x"] for box in boxes}), len({box["y"] for box in boxes}))
        assert not scrolls_sideways(page)
    assert page.locator(".pair .card", has_text="Short.").bounding_box()["height"] < 100


def test_an_outage_and_a_filter_cost_a_conversation_nothing(study, open_page, scripted):
    service = study(**talking(scripted.url, NAMES[:2]))
    page = open_page(service.url + link(1), viewport=PHONE)
    begin_conversation(page)
    send(page, MESSAGES[0])
    scripted.script = lambda request: providers.DEEPSEEK_MODERATED
    for _ in range(2):
        send(page, MESSAGES[3])
    sees(page, "start afresh with a new pair")
    scripted.script = lambda request: Fault(503)
    send(page, MESSAGES[1])
    sees(page, "keep this page open")
    scripted.script = lambda request: "Back again."
    expect(page.get_by_label("Your message")).to_have_value(MESSAGES[1])
    click(page, "Send")
    sees(page, "Send 1 more message")

    board = dashboard(open_page, service)
    board.get_by_role("link", name="Participants", exact=True).click()
    board.get_by_role("link", name=pid(1)).click()
    sees(board, "Back again.")
    click(board, "Remove")
    sees(board, "removed, by the researcher")


def test_replies_on_a_phone_are_rendered_blind_and_whole(study, open_page, scripted, cli):
    long = "I'm DeepSeek-V3. Try **Google Maps**:\n\n| a | b |\n|--:|---|\n" + "| 1 | 2 |\n" * 30
    scripted.script = lambda request: (
        Answer(f"Some secret thoughts.</think>{long}", finish="length")
        if NAMES[0] in request.model
        else "[THINK]More secret thoughts.[/THINK]1. Walk\n\n$$" + r"\frac{a}{b} + " * 30 + "1$$"
    )
    settings = talking(scripted.url, NAMES[:2]) | {"conversation": {"min_turns": 1}}
    service = study(**settings, dimensions=QUESTIONS)
    page = open_page(service.url, viewport=PHONE)
    begin_conversation(page)
    send(page, "How do I find the station?")
    transcript = page.locator("#transcript")
    expect(transcript.locator("strong")).to_have_text("Google Maps")
    expect(transcript.locator("li")).to_have_text("Walk")
    numerator, denominator = transcript.locator("mfrac").first.locator("mi").all()
    assert numerator.bounding_box()["y"] < denominator.bounding_box()["y"]
    expect(transcript.locator("tbody tr")).to_have_count(30)
    expect(transcript.get_by_text("cut short")).to_have_count(1)
    assert "I'm [name]." in transcript.inner_text()
    assert "secret" not in page.content() and "DeepSeek" not in page.content()
    assert both_sides_are_in_view(page, ["Model A", "Model B"])
    for group in page.locator("#ballot fieldset").all():
        group.get_by_role("radio", name="Tie").check()
    click(page, "Submit")
    sees(page, "Thank you")
    assert set(votes_of(cli, service.settings)[["leak", "cut"]].to_numpy().flat) == {"true"}


def test_honest_messages_pass_and_none_is_lost(study, open_page, scripted):
    service = study(**talking(scripted.url), monitor={"warnings": 0})
    page = open_page(service.url, viewport=PHONE)
    begin_conversation(page)
    tab, box = another_tab(page, page.url), page.get_by_label("Your message")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.bring_to_front()
    page.evaluate(
        "navigator.clipboard.writeText('Here is the letter that I wrote to my landlord.')"
    )
    box.focus()
    press(page, "Control+V", "Control+Enter")
    sees(page, "Send 2 more messages")

    send(tab, "왜 그런가요?")
    expect(tab.get_by_label("Your message")).to_have_value("왜 그런가요?")
    sees(tab, "It is still in the box")

    box.fill("word " * 1000)
    click(page, "Send")
    sees(page, "Please keep your message to 4,000 characters")
    page.reload()
    expect(box).to_have_value(("word " * 1000).strip())
    for message in ("Knightsbridge?", "Thanks"):
        send(page, message)
    sees(page, "Your verdict")


def test_someone_let_back_in_finishes_their_conversation(study, open_page, scripted, wait):
    service = study(**talking(scripted.url), monitor={"warnings": 0, "rules_remove": True})
    page = open_page(service.url + link(1), viewport=PHONE)
    begin_conversation(page)
    for message in (MESSAGES[0], MESSAGES[0]):
        send(page, message)
    sees(page, "Your part in the study has ended")
    wait(minutes=600)
    board = dashboard(open_page, service)
    click(board, "Let back in")
    sees(board, "overruled")
    page.reload()
    for message in (MESSAGES[0], MESSAGES[1]):
        send(page, message)
    sees(page, "Your verdict")


def test_a_hung_model_is_replaced_and_a_new_one_is_tried_first(study, open_page, scripted):
    service = study(**talking(scripted.url, NAMES[:2]), conversation={"silence_seconds": 3})
    page = open_page(service.url, viewport=PHONE)
    begin_conversation(page)
    scripted.script = lambda request: {
        f"lab/{NAMES[0]}-chat": Answer(delay=600),
        "lab/tpyo": Fault(404, "No such model"),
    }.get(request.model, "I am Tern.")

    board = dashboard(open_page, service)
    board.get_by_label("Name", exact=True).fill("newcomer")
    board.get_by_label("Model", exact=True).fill("lab/tpyo")
    click(board, "Add")
    expect(board.get_by_role("alert")).to_contain_text("No such model")
    board.get_by_label("Model", exact=True).fill("lab/new")
    click(board, "Add")
    board.get_by_role("link", name="Correct newcomer").click()
    board.get_by_label("Aliases").fill("Tern")
    click(board, "Save")
    expect(board.get_by_role("rowheader", name="newcomer")).to_be_visible()

    send(page, MESSAGES[0])
    sees(page, "here is a new pair")
    expect(page.get_by_label("Your message")).to_have_value(MESSAGES[0])
    click(page, "Send")
    expect(page.locator("[data-side]")).to_have_text(["I am [name]."] * 2)
    board.goto(f"{service.url}/dashboard")
    expect(board.get_by_role("alert")).to_contain_text(f"{NAMES[0]} was paused")
    expect(board.get_by_role("alert")).to_be_in_viewport()
