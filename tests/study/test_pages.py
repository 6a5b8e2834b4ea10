import re
from io import BytesIO

import pytest
from PIL import Image, PngImagePlugin

from humaine.errors import InputError
from humaine.study.images import clean_image
from tests.study.service import NAMES
from tests.study.site import AGE, link, pid, words

PROLIFIC = {"completion_code": "DONE1", "full_code": "FULL1", "declined_code": "NO1"}


def test_a_participant_consents_votes_and_returns_to_prolific(serve, database):
    site = serve(database=database, questions=[AGE], prolific=PROLIFIC)
    assert "You agree to compare." in site.client.get(link(1)).text
    assert not site.rows("raters")
    person = site.join(link(1), age="55+")
    last = person.finish()
    assert last.headers["location"] == "https://app.prolific.com/submissions/complete?cc=DONE1"
    assert "Your code is DONE1" in person.reads()
    assert site.votes()[["rater_id", "age"]].to_numpy().tolist() == [[pid(1), "55+"]] * 2


def test_the_code_is_shown_only_at_the_end(serve):
    site = serve(prolific=PROLIFIC)
    person = site.join(link(1))
    here = person.here()
    for _ in range(3):
        assert person.vote(here=here).headers["location"] == person.address
    assert "DONE1" not in site.client.get(link(2)).text + person.page()


def test_declining_or_skipping_a_question_stores_nothing(serve):
    site = serve(questions=[AGE], prolific=PROLIFIC)
    assert "cc=NO1" in site.client.post(link(1), data={"consent": "no"}).text
    assert site.consent(link(1)).status_code == 422
    assert site.consent(link(1), age="12").status_code == 422
    assert not site.rows("raters")


def test_the_link_opened_twice_resumes_the_same_assignment(serve):
    site = serve()
    person = site.join(link(1))
    person.vote()
    before = person.page()
    site.client.cookies.clear()
    assert site.client.get(link(1), follow_redirects=True).text == before
    assert site.join(link(1)).page() == before
    assert "Pair 2 of 2" in words(before)


@pytest.mark.parametrize("first", [link(1), f"/?PROLIFIC_PID={pid(1)}"])
def test_a_prolific_id_alone_opens_nothing(serve, first):
    site = serve()
    person, guess = site.join(first), f"/?PROLIFIC_PID={pid(1)}"
    assert site.client.get(guess).headers["location"] == person.address  # their own browser
    for other in (guess, f"{guess}&SESSION_ID=", f"{guess}&SESSION_ID=another"):
        assert site.consent(other).status_code == site.client.get(other).status_code == 403


def test_an_anonymous_participant_resumes_by_cookie_unless_prolific_is_required(serve):
    site = serve(prolific=PROLIFIC)
    person = site.join()
    assert site.client.get("/").headers["location"] == person.address
    assert person.finish().headers["location"] == person.address
    assert "DONE1" not in person.page()
    assert serve(prolific=PROLIFIC | {"required": True}).consent().status_code == 403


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
    assert person.finish().headers["location"].endswith("cc=OLD1")


def test_a_quota_is_held_by_finishers_and_freed_by_leavers(serve, database, wait):
    quotas = {"age": {"55+": 2, "unknown": 1}}
    site = serve(database=database, questions=[AGE], quotas=quotas, prolific=PROLIFIC)
    site.join(link(1), age="55+").finish()
    site.join(link(2), age="55+")
    assert "cc=FULL1" in site.consent(link(3), age="55+").text
    assert site.consent(link(4), age="unknown").status_code == 303
    assert "cc=FULL1" in site.consent(link(6), age="unknown").text
    wait(minutes=31)
    assert site.consent(link(3), age="55+").status_code == 303
    assert "The study is full" in site.consent(link(5), age="55+").text


def test_a_preview_works_in_a_full_study_and_counts_nowhere(serve):
    site = serve(limits={"participants": 0}, prolific=PROLIFIC)
    assert "The study is full" in site.client.get(link(1)).text
    person = site.join("/?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID=x&SESSION_ID=y")
    assert "This is a preview" in person.reads()
    assert person.finish().headers["location"].endswith("cc=DONE1")
    assert site.votes().empty
    assert site.store.do(lambda work: work.pairs.ratings()["votes"].sum()) == 0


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


def test_a_photo_keeps_its_orientation_and_loses_its_labels():
    photo, tags = BytesIO(), Image.Exif()
    tags.update({0x0112: 6, 0x010E: "heron"})  # turned a quarter; a description
    Image.new("RGB", (20, 10)).save(photo, "JPEG", exif=tags, comment="heron")
    cleaned = clean_image(photo.getvalue(), "It")
    assert Image.open(BytesIO(cleaned)).size == (10, 20)
    assert b"heron" not in cleaned
    for broken in (b"<svg/>", photo.getvalue()[:-40]):
        with pytest.raises(InputError, match="not a whole PNG"):
            clean_image(broken, "It")
