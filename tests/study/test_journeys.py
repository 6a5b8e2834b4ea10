"""Whole journeys in Chromium, against the real service."""

# ruff: noqa: F811

import mimetypes
import re
import threading

import pandas as pd
import pytest
from PIL import Image

from humaine.study.web.markdown import rendered
from tests.browser import PHONE, browser, open_page, scrolls_sideways  # noqa: F401
from tests.llm.scripted import Answer, Fault
from tests.study.browsing import begin_conversation, click, dashboard, expect, press, send, votes_of
from tests.study.service import NAMES, Service, write_study
from tests.study.site import MESSAGES, link, listening, pid, talking, words

pytestmark = pytest.mark.service

MARKUP = "<img src=x onerror=alert(1)><b>bold</b> {{ 7 * 7 }} " + "long" * 60


def test_the_example_as_it_is_by_keyboard_alone(cli, open_page, tmp_path):
    cli("study", "init", tmp_path)
    with Service(tmp_path / "study.toml") as service:
        page = open_page(service.url)
        press(page, "Tab", "ArrowDown", "Tab", "Enter")
        for number in range(1, 6):
            expect(page.get_by_text(f"Pair {number} of 5")).to_be_visible()
            if number == 3:
                shown = page.inner_text(".pair")
                page.goto(service.url)
                press(page, "Tab", "Enter")  # "Yes, continue"
                assert page.inner_text(".pair") == shown
            page.wait_for_load_state()
            press(page, "Tab", "Space" if number % 2 else "ArrowRight", "Tab", "Enter")
        expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
        key = page.url.rpartition("/")[2]
        page.set_viewport_size(PHONE)
        for path in ("/docs", "/dashboard", link(1)):
            page.goto(service.url + path)
            assert not scrolls_sideways(page)
    assert not any(secret in service.log.read_text() for secret in (key, pid(1)))
    votes = votes_of(cli, service.settings)
    assert votes["outcome"].tolist() == ["a", "tie", "a", "tie", "a"]
    assert set(votes["age"]) == {"35-54"}


def test_a_researcher_adds_an_image_that_a_phone_then_shows(open_page, tmp_path):
    Image.new("RGB", (1600, 900), "teal").save(tmp_path / "wide.png")
    items = [{"name": NAMES[0], "text": MARKUP}, {"name": NAMES[1], "text": "Plain."}]
    with listening(Service(write_study(tmp_path, items=items))) as service:
        board = dashboard(open_page, service)
        board.get_by_label("Name").fill("<i>picture</i>")
        board.get_by_label("Or an image").set_input_files(tmp_path / "wide.png")
        click(board, "Add")
        expect(board.get_by_role("rowheader", name="<i>picture</i>")).to_be_visible()
        click(board, f"Pause {NAMES[1]}")
        expect(board.get_by_role("button", name=f"Resume {NAMES[1]}")).to_be_visible()
        session = board.context.cookies()
        click(board, "Sign out")
        expect(board.get_by_label("Researcher's token")).to_be_visible()
        board.context.add_cookies(session)
        assert board.goto(f"{service.url}/dashboard").status == 401

        page = open_page(service.url + link(1), viewport=PHONE)
        click(page, "I agree, start")
        expect(page.locator(".pair .text")).to_have_text(MARKUP)
        expect(page.locator(".pair img")).to_have_js_property("naturalWidth", 1600)
        assert not scrolls_sideways(page)


def test_a_conversation_on_a_phone_through_every_mishap(
    cli, open_page, scripted, tmp_path, monkeypatch
):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")  # as some hosts have it
    assert mimetypes.guess_type("a.js")[0] == "text/plain"
    prolific = {"completion_code": "DONE1"}
    service = Service(tmp_path / "study.toml")
    prolific["completion_url"] = f"{service.url}/health"
    write_study(
        tmp_path, **talking(scripted.url), prolific=prolific, monitor={"rules_remove": True}
    )
    with listening(service):
        page = open_page(service.url + link(1), viewport=PHONE)
        begin_conversation(page)

        scripted.script = lambda request: f"I am {request.model}. {MARKUP}"
        send(page, f"What is {MARKUP}?")
        expect(page.locator("[data-side]")).to_have_text([f"I am [name]. {MARKUP}"] * 2)
        assert not page.locator("main img, main b").count() and not scrolls_sideways(page)

        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.evaluate("text => navigator.clipboard.writeText(text)", f"Copied from afar: {MARKUP}")
        page.get_by_label("Your message").focus()
        press(page, "Control+V", "Control+Enter")
        expect(page.get_by_role("alert")).to_contain_text(
            "Warning 1 of 3. Your message looked pasted"
        )

        scripted.queue(Fault(503))
        send(page, MESSAGES[0])
        expect(page.get_by_role("alert")).to_contain_text("does not count against you")
        expect(page.get_by_label("Your message")).to_have_value(MESSAGES[0])

        # One reply shows while the other model is held back, and a reload then loses neither.
        release, first = threading.Event(), threading.Lock()

        def one_at_a_time(request):
            if not first.acquire(blocking=False):
                release.wait(120)
            return Answer("<b>Streamed</b> words")

        scripted.script = one_at_a_time
        click(page, "Send")
        expect(page.get_by_text("<b>Streamed</b> words")).to_have_count(1)
        page.reload()
        release.set()
        expect(page.get_by_text("<b>Streamed</b> words")).to_have_count(2)
        assert not page.locator("#ballot").count()

        send(page, MESSAGES[1])
        page.get_by_role("radio", name="Model B").check()
        send(page, MESSAGES[2])
        assert not any(name in page.content() for name in NAMES)
        click(page, "Submit")
        expect(page.get_by_text("Your code is DONE1")).to_be_visible()
        page.get_by_role("link", name="Return to Prolific").click()
        page.wait_for_url(f"{service.url}/health?cc=DONE1")

        board = dashboard(open_page, service)
        expect(board.locator(".flag .text")).to_have_text(f"Copied from afar: {MARKUP}")
        click(board, "Overrule")
        expect(board.get_by_role("button", name="Restore")).to_be_visible()
    assert votes_of(cli, service.settings)[["rater_id", "outcome"]].to_numpy().tolist() == [
        [pid(1), "b"]
    ]


def test_the_papers_study_with_a_real_model(cli, open_page, llama, tmp_path):
    cli("study", "init", tmp_path, "--paper")
    settings = tmp_path / "study.toml"
    text = settings.read_text("utf-8").replace("refit_seconds = 60", "refit_seconds = 0")
    for port in (8080, 8081):
        placeholder = f'"http://127.0.0.1:{port}/v1"'
        assert placeholder in text
        text = text.replace(placeholder, f'"{llama.url}", max_tokens = 8, temperature = 0')
    settings.write_text(text, "utf-8")
    with listening(Service(settings)) as service:
        page = open_page(service.url + link(1))
        begin_conversation(page)
        for message in MESSAGES[:3]:
            send(page, message)
        replies = [
            words(re.sub('<p class="cut">.*', "", one.inner_html()))
            for one in page.locator("[data-side]").all()
        ]
        for group in page.locator("#ballot fieldset").all():
            group.get_by_role("radio", name="Tie").check()
        click(page, "Submit")
        expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert len(replies) == 6 and all(reply.strip() for reply in replies)
    assert votes_of(cli, settings)["outcome"].tolist() == ["tie"] * 5
    a, _ = pd.read_json(tmp_path / "export" / "conversations.jsonl", lines=True)["messages"]
    assert [words(rendered(message["content"])) for message in a[1::2]] == replies[::2]
