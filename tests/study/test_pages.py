import html
import re
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from humaine.errors import InputError
from humaine.study.images import clean_image, media_type
from tests.study.service import NAMES
from tests.study.site import AGE, link, pid, talking, words

PROLIFIC = {"completion_code": "DONE1", "full_code": "FULL1", "declined_code": "NO1"}


def test_a_participant_consents_votes_and_returns_to_prolific(serve, database):
    site = serve(database=database, questions=[AGE], prolific=PROLIFIC)
    assert "You agree to compare." in site.client.get(link(1)).text
    assert not site.rows("raters")
    person = site.join(link(1), age="55+")
    assert 'href="https://app.prolific.com/submissions/complete?cc=DONE1"' in person.finish()
    assert "Your code is DONE1" in person.reads()
    assert site.votes()[["rater_id", "age"]].to_numpy().tolist() == [[pid(1), "55+"]] * 2


def test_the_code_is_shown_only_at_the_end(serve):
    site = serve(prolific=PROLIFIC)
    person = site.join(link(1))
    here = person.here()
    for _ in range(3):
        assert person.vote(here=here).headers["location"] == person.address
    assert "DONE1" not in site.client.get(link(2)).text + person.page()


def test_a_paid_participant_hands_the_browser_over_only_at_the_end(serve):
    person = serve().join(link(1))
    assert "/someone-else" not in person.page() and "/someone-else" in person.finish()


def test_skipping_a_question_stores_nothing(serve):
    site = serve(questions=[AGE], prolific=PROLIFIC)
    assert site.consent(link(1)).status_code == 422
    assert site.consent(link(1), age="12").status_code == 422
    assert not site.rows("raters")


@pytest.mark.parametrize("first", ["NO1", "FULL1"])
def test_a_link_that_was_sent_back_never_gets_another_code(serve, database, wait, first):
    site = serve(database=database, limits={"participants": 1}, prolific=PROLIFIC)
    site.join(link(1))

    def answer(consent):
        return site.client.post(link(2), data={"consent": consent})

    def codes():
        pages = (site.client.get(link(2), follow_redirects=True), answer("yes"), answer("no"))
        return [re.findall(r"cc=(\w+)", page.text) for page in pages]

    answer("no" if first == "NO1" else "yes")
    assert codes() == [[first]] * 3
    wait(minutes=31)  # A place comes free.
    assert codes() == [[first]] * 3
    assert pid(2) not in repr([site.rows("raters"), site.rows("sent_back")])

    assert "cc=DONE1" in site.join(f"{link(2)}again").finish()  # a new submission
    assert codes() == [[first]] * 3
    assert site.rows("raters")[1].session_id == "session2again"


def test_whoever_declines_and_gets_no_code_may_change_their_mind(serve):
    site = serve(prolific={"completion_code": "DONE1"})
    declined = site.client.post(link(1), data={"consent": "no"}).text
    assert not site.rows("raters") and not site.rows("sent_back")
    back = html.unescape(re.search('href="([^"]*)">go back and agree', declined)[1])
    assert "cc=DONE1" in site.join(back).finish()


def test_the_link_opened_twice_resumes_the_same_assignment(serve):
    site = serve()
    person = site.join(link(1))
    person.vote()
    before = person.page()
    site.client.cookies.clear()
    assert site.client.get(link(1), follow_redirects=True).text == before
    assert site.join(link(1)).page() == before
    assert "Pair 2 of 2" in words(before)


def test_a_prolific_id_alone_opens_nothing(serve):
    site = serve()
    person, guess = site.join(link(1)), f"/?PROLIFIC_PID={pid(1)}&STUDY_ID=study1"
    assert site.client.get(guess).headers["location"] == person.address  # their own browser
    for other in (guess, f"{guess}&SESSION_ID=", f"{guess}&SESSION_ID=another"):
        assert site.consent(other).status_code == site.client.get(other).status_code == 403


@pytest.mark.parametrize("session", ["", "{{%SESSION_ID%}}", pid(1), "one"])
def test_a_link_without_a_secret_resumes_only_in_its_own_browser(serve, session):
    site = serve()
    address = f"/?PROLIFIC_PID={pid(1)}&STUDY_ID=one&SESSION_ID={session}"
    form = {"consent": "yes", "ticket": "secret"}
    theirs = site.client.post(address, data=form).headers["location"]
    assert site.client.get(address).headers["location"] == theirs
    site.client.cookies.clear()
    assert site.client.get(address).status_code == site.consent(address).status_code == 403
    assert site.client.post(address, data=form).headers["location"] == theirs  # a double tap


def test_the_bare_address_asks_before_it_resumes(serve):
    site = serve(prolific=PROLIFIC)
    person = site.join()
    asked = site.client.get("/").text
    assert "Was that you?" in asked and person.address not in asked
    assert site.client.post("/same-person").headers["location"] == person.address
    assert "DONE1" not in person.finish()
    assert serve(prolific=PROLIFIC | {"required": True}).consent().status_code == 403


def test_the_bare_address_never_opens_a_paid_participants_pages(serve):
    site = serve(prolific=PROLIFIC)
    person = site.join(link(1))
    tries = [site.client.get("/"), site.client.post("/same-person")]
    tries += [site.client.post("/", data={"consent": answer}) for answer in ("yes", "no")]
    for response in tries:
        seen = response.text + str(response.headers)
        assert person.address[3:] not in seen and pid(1) not in seen


def test_a_new_submission_is_the_one_to_be_paid(serve, cli, tmp_path, database):
    site = serve(database=database, prolific=PROLIFIC)
    person = site.join(link(1))
    for address in (f"{link(1)}again", link(1)):  # The old link is still open in another tab.
        assert site.client.get(address).headers["location"] == person.address
    person.finish()
    site.client.get(f"{link(1, 'study2')}elsewhere")  # The work was not done for this study.
    cli("study", "export", tmp_path)
    assert (tmp_path / "export" / "submissions.txt").read_text().split() == ["session1again"]
    assert site.rows("raters")[0].study_id == "study1"


def test_without_a_completion_code_everyone_is_told(serve):
    site = serve()
    assert "submit with the code NOCODE" in words(site.join(link(1)).finish())
    assert "has no completion code: 1" in site.dashboard()


@pytest.mark.parametrize("axis", ["âge", "年齢", "age group"])
def test_a_quota_fills_whatever_its_axis_is_called(serve, database, axis):
    question = AGE | {"axis": axis, "options": ["jeune", "âgé"]}
    site = serve(database=database, questions=[question], quotas={axis: {"âgé": 1}})
    for group in ("jeune", "âgé", "âgé"):
        site.consent(**{axis: group})
    assert site.statuses() == ["active", "active", "full"]
    assert site.ask("r1", **{axis: "âgé"}).status_code == 409


def test_starting_as_another_person_is_no_way_round_a_quota(serve, wait):
    site = serve(questions=[AGE], quotas={"age": {"55+": 0}})
    assert "/someone-else" not in site.consent(age="55+").text
    assert site.client.post("/someone-else").status_code == 409
    site.client.post("/", data={"consent": "yes", "group-age": "18-34"})
    assert site.statuses() == ["full"]
    wait(minutes=31)
    site.client.post("/someone-else")
    assert "I agree, start" in site.client.get("/").text


def test_nobody_reads_or_votes_on_anothers_assignment(serve):
    site = serve()
    owner, other = site.join(), site.join()
    borrowed = f"{other.address}/{owner.here().rpartition('/')[2]}"
    assert other.vote(here=borrowed).status_code == 404
    assert site.client.get(f"{borrowed}/image/a").status_code == 404
    assert site.client.get("/p/" + "0" * 32).status_code == 404
    assert site.votes().empty


def test_going_back_cannot_change_a_vote(serve):
    site = serve()
    person = site.join()
    here = person.here()
    person.vote("a", here)
    again = person.vote("b", here)
    assert again.status_code == 409
    assert f'href="{person.address}"' in again.text
    assert site.votes()["outcome"].tolist() == ["a"]


def test_a_page_from_before_a_restart_votes_on_the_dimensions_it_showed(serve):
    person = serve(dimensions={"style": "?", "trust": "?"}).join()
    fields = dict.fromkeys(re.findall('name="(vote-.*?)"', person.page()))
    ballot, here = dict(zip(fields, "ab", strict=True)), person.here()
    site = serve(dimensions={"trust": "?", "style": "?"})
    site.client.post(f"{here}/votes", data=ballot)
    assert site.rows("assignments")[0].votes == {"style": "a", "trust": "b"}


def test_a_late_vote_brings_a_new_pair_and_says_so(serve, wait):
    site = serve()
    person = site.join()
    here = person.here()
    wait(minutes=31)
    assert person.vote(here=here).headers["location"] == person.address
    assert "expired" in person.reads() and "Pair 1 of 2" in person.reads()
    assert site.votes().empty


def test_a_prolific_study_fixes_the_group_and_the_code(serve):
    studies = {"older": {"groups": {"age": "55+"}, "completion_code": "OLD1"}}
    region = {"axis": "region", "text": "Where?", "options": ["north", "south"]}
    site = serve(questions=[region, AGE], prolific=PROLIFIC | {"studies": studies})
    assert AGE["text"] not in site.client.get(link(1, "older")).text
    assert AGE["text"] in site.client.get(link(1, "unlisted")).text
    person = site.join(link(1, "older"), region="north", age="18-34")
    person.page()
    (pair,) = site.store.do(lambda work: work.pairs.events[-1:])
    assert pair.groups == ("age: 55+", "region: north")
    assert "cc=OLD1" in person.finish()


def test_a_quota_is_held_by_finishers_and_freed_by_leavers(serve, database, wait):
    quotas = {"age": {"55+": 2, "unknown": 1}}
    site = serve(database=database, questions=[AGE], quotas=quotas, prolific=PROLIFIC)
    site.join(link(1), age="55+").finish()
    site.join(link(2), age="55+")
    assert "cc=FULL1" in site.consent(link(3), age="55+").text
    assert site.consent(link(4), age="unknown").status_code == 303
    assert "cc=FULL1" in site.consent(link(6), age="unknown").text
    assert "cc=FULL1" in site.consent(link(3), age="18-34").text  # in any browser
    assert "Everyone 3 1" in site.dashboard() and "group was full: 2" in site.dashboard()
    wait(minutes=31)
    assert "cc=FULL1" in site.client.get(link(3)).text  # They have had that code.
    assert "cc=FULL1" in site.client.get(f"/p/{site.client.cookies['humaine_participant']}").text
    assert site.client.get(f"{link(3)}again").status_code == 303  # a new submission
    assert [row.groups for row in site.rows("raters") if row.name == pid(3)] == [{"age": "55+"}]
    assert "The study is full" in site.consent(link(5), age="55+").text


@pytest.mark.parametrize(
    "preview",
    [
        "/?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID=x&SESSION_ID=y",
        f"/?PROLIFIC_PID={pid(9)}&STUDY_ID=x&SESSION_ID=0a1b2c3d4e5z",
    ],
)
def test_a_preview_works_in_a_full_study_and_counts_nowhere(serve, preview):
    site = serve(limits={"participants": 0}, prolific=PROLIFIC)
    assert "The study is full" in site.client.get(link(1)).text
    assert "NO1" not in site.client.post(preview, data={"consent": "no"}).text
    person = site.join(preview)
    assert "This is a preview" in person.reads()
    assert "would see their code" in person.finish() and "DONE1" not in person.page()
    assert site.votes().empty
    assert site.store.do(lambda work: work.pairs.ratings()["votes"].sum()) == 0


def test_nobody_is_asked_to_consent_to_a_paused_study(serve):
    site = serve()
    for name in NAMES[1:]:
        site.call("PATCH", "/api/items", json={"name": name, "paused": True})
    assert "paused" in site.client.get(link(1)).text and site.consent().status_code == 409
    assert not site.rows("raters")


def test_what_is_wrong_is_said_in_plain_words(serve):
    site = serve(**talking("http://127.0.0.1:1"), questions=[AGE])
    person = site.join(age="55+")
    here, post = person.here(), site.client.post
    cases = [
        (site.consent(), "How old are you?"),
        (site.client.get("/p/not-a-key"), "There is no page at this address"),
        (site.client.get(f"{here}/votes"), "There is no page at this address"),
        (post(f"{here}/topic"), "Please choose one of the topics"),
        (post(f"{here}/messages", json={"text": " ", "after": 0}), "Please write a message"),
        (post(f"{here}/messages", json={"text": "a" * 30_000, "after": 0}), "to 4,000 characters"),
        (post(f"{here}/messages", json={"text": "Hello"}), "Please reload the page"),
        (site.call("POST", "/dashboard/items", data={"name": " "}), "Please give a name"),
        (site.call("POST", "/dashboard/items", data={"name": "x" * 201}), "name to 200 characters"),
    ]
    for response, message in cases:
        assert response.is_client_error and message in words(response.text)


def test_a_damaged_link_is_refused(serve, database):
    site = serve(database=database)
    assert site.client.get(link(1) + "%00").status_code == 400
    assert site.client.get("/p/a%00b").status_code == 422


def test_no_item_name_reaches_a_participant(serve, tmp_path):
    colours = {NAMES[0]: (200, 0, 0), NAMES[1]: (0, 0, 200)}
    for name, colour in colours.items():
        title = PngImagePlugin.PngInfo()
        title.add_text("Title", name)
        Image.new("RGB", (8, 8), colour).save(tmp_path / f"{name}.png", pnginfo=title)
    site = serve(items=[{"name": name, "image": f"{name}.png"} for name in colours])
    person = site.join()
    here = person.here()
    image = site.client.get(f"{here}/image/a")
    seen = [image, person.vote("?"), person.vote("a", here), person.vote("b", here)]
    paths = (person.address, f"{here}/image/c", "/leaderboard", "/openapi.json", "/docs")
    seen += map(site.client.get, paths)
    everything = b"".join(response.content + str(response.headers).encode() for response in seen)
    assert not any(name.encode() in everything for name in colours)
    shown = Image.open(BytesIO(image.content)).getpixel((0, 0))
    assert shown == colours[site.votes()["item_a"][0]]


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {"format": "JPEG", "quality": 40}),
        ("L", {"format": "JPEG", "quality": 90, "progressive": True}),
        ("RGB", {"format": "WEBP", "quality": 75}),
        ("RGBA", {"format": "WEBP", "quality": 30}),
        ("RGB", {"format": "WEBP", "lossless": True}),
        ("RGB", {"format": "PNG", "optimize": True}),
        ("P", {"format": "GIF"}),
    ],
)
def test_an_image_is_saved_at_about_its_size_and_looks_the_same(mode, options):
    noise = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    given = BytesIO()
    Image.fromarray(noise).resize((300, 200)).convert(mode).save(given, **options)
    cleaned = clean_image(given.getvalue(), "It")
    assert len(cleaned) <= 1.25 * len(given.getvalue())
    before, after = Image.open(given), Image.open(BytesIO(cleaned))
    assert media_type(cleaned) == after.get_format_mimetype()
    change = np.abs(
        np.asarray(before.convert("RGB"), int) - np.asarray(after.convert("RGB"))
    ).mean()
    assert change <= (5 if options["format"] == "JPEG" else 0)


@pytest.mark.parametrize("format", ["JPEG", "WEBP"])
@pytest.mark.parametrize(("turn", "size"), [(1, (20, 10)), (6, (10, 20))])
def test_a_photo_keeps_its_orientation_and_loses_its_labels(format, turn, size):
    photo, tags = BytesIO(), Image.Exif()
    tags.update({0x0112: turn, 0x010E: "heron"})  # its orientation; a description
    Image.new("RGB", (20, 10)).save(photo, format, exif=tags, comment="heron", xmp=b"heron")
    cleaned = clean_image(photo.getvalue(), "It")
    assert Image.open(BytesIO(cleaned)).convert("RGB").size == size
    assert b"heron" not in cleaned
    for broken in (b"<svg/>", photo.getvalue()[:-40]):
        with pytest.raises(InputError, match="not a whole PNG"):
            clean_image(broken, "It")
