import json
import re
import socket

import pandas as pd
import pytest

import humaine
from humaine.errors import InputError
from humaine.study import assignments, export
from humaine.study.settings import Study
from humaine.study.storage import schema
from tests.llm.scripted import Answer
from tests.study.service import NAMES, SETTINGS, write_study
from tests.study.site import AGE, GIBBERISH, MESSAGES, link, pid, talking


@pytest.mark.parametrize("flags", [(), ("--paper",)])
def test_the_examples_load_with_their_comments_taken_up(cli, tmp_path, flags):
    assert cli("study", "init", tmp_path, *flags).status == 0
    settings = tmp_path / "study.toml"
    assert not Study.load(settings).prolific.studies
    uncommented = re.sub(r'(?m)^# (\[|[\w"+-]+ = )', r"\1", settings.read_text("utf-8"))
    settings.write_text(uncommented.replace("\n", "\r\n"), "utf-8-sig")
    assert Study.load(tmp_path).prolific.studies
    again = cli("study", "init", tmp_path, *flags)
    assert again.status == 2 and "exists already" in again.err


def test_the_papers_study_has_a_tournament_for_each_group_in_each_country(cli, tmp_path):
    cli("study", "init", tmp_path, "--paper")
    study = Study.load(tmp_path)
    assert (study.pairing.policy, study.driver, len(study.dimensions)) == (
        "trueskill",
        "overall_winner",
        5,
    )
    groups = {"country": "UK", "age": "55+", "politics": "unknown", "ethnicity": "Asian"}
    assert assignments.tournaments(study, groups) == ["UK, age: 55+", "UK, ethnicity: Asian"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"version": 2}, "version"),
        ({"comparison": 3}, "did you mean 'comparisons'"),
        ({"items": SETTINGS["items"][:1]}, "at least 2"),
        ({"items": [{"name": "x", "text": "1"}, {"name": "X ", "text": "2"}]}, "listed twice"),
        ({"items": [{"name": "x"}, {"name": "y"}]}, "either a text or an image"),
        ({"mode": "conversation"}, "needs an endpoint"),
        ({"questions": [AGE], "quotas": {"age": {"55 plus": 1}}}, "matches no question"),
        ({"questions": [AGE | {"axis": "weight"}]}, "another name"),
        ({"questions": [AGE | {"options": ["55+", "Prefer not to say"]}]}, "always offered"),
        (
            {"questions": [AGE], "prolific": {"studies": {"s": {"groups": {"age": "55 plus"}}}}},
            "not among that question's options",
        ),
        ({"dimensions": {"trust": "?", "Trust": "?"}}, "listed twice"),
        ({"grades": {"taste": 5}}, "not in"),
        ({"grades": {"overall": 8}}, "less than or equal to 7"),
        ({"grades": {"overall": 5}, "questions": [AGE | {"axis": "Grade"}]}, "another name"),
        ({"pairing": {"dimension": "taste"}}, "not in"),
        (talking("http://127.0.0.1:1") | {"comparisons": 20}, "needs 120 LLM calls"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        Study.load(write_study(tmp_path, **settings))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"database": "postgresql://me:hunter2@127.0.0.1:1/x"}, "PGPASSWORD"),
        ({"database": "mysql://me:hunter2@127.0.0.1:1/x"}, "postgresql://"),
        ({"database": "host=127.0.0.1 port=1 password=hunter2"}, "postgresql://"),
        ({"database": "postgresql:/me:hunter2@127.0.0.1:1/x"}, "postgresql://"),
        ({"database": "study.toml"}, "not a database"),
        ({"items": [{"name": name, "image": "lost.png"} for name in NAMES]}, "lost.png"),
    ],
)
def test_serve_refuses_before_it_listens(cli, tmp_path, settings, cause):
    run = cli("study", "serve", write_study(tmp_path, **settings), "--port", 0)
    assert run.status == 2 and cause in run.err and "hunter2" not in run.err


def test_a_port_in_use_and_a_study_never_served_are_refused(cli, tmp_path):
    settings = write_study(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in cli("study", "serve", settings, "--port", taken.getsockname()[1]).err
    assert "has not been served" in cli("study", "export", settings).err
    assert not (tmp_path / "study.db").exists()


def test_an_empty_study_exports_headers(cli, serve, tmp_path):
    serve(questions=[AGE])
    assert f"Database: {tmp_path / 'study.db'}" in cli("study", "export", tmp_path).out
    votes = pd.read_csv(tmp_path / "export" / "votes.csv")
    assert votes.empty and {"item_a", "outcome", "age"} < set(votes)


def test_exported_votes_are_read_back_as_they_were_cast(cli, serve, tmp_path, database):
    names = ["=1+1", "007", "NA", 'a, "b"', "3.10"]
    site = serve(database=database, mode="api", items=[{"name": name} for name in names])
    cast = [(site.rate("@r", outcome, team="-é"), outcome) for outcome in ("a", "b", "tie") * 4]
    cli("study", "export", tmp_path, "--out", tmp_path / "out")
    file = tmp_path / "out" / "votes.csv"
    assert not re.search("(?m)(^|,)[=@-]", file.read_text("utf-8"))
    read = humaine.read_votes(file).frame[["item_a", "item_b", "outcome", "rater_id", "team"]]
    assert read.to_numpy().tolist() == [[p["a"], p["b"], vote, "@r", "-é"] for p, vote in cast]


def test_the_export_of_conversations(cli, serve, scripted, tmp_path, database):
    scripted.script = lambda request: f"From {request.model}"
    rules = {"conversation": {"min_turns": 1}, "monitor": {"warnings": 0, "rules_remove": True}}
    limits = {"failed_turns": 1}
    site = serve(database=database, **talking(scripted.url), **rules, limits=limits)
    links = (link(1), link(2, "study2"), link(3, "study3"), link(4), "/?PROLIFIC_PID=preview")
    done, excused, removed, unfinished, preview = map(site.join, links)
    for person in (done, removed, unfinished, preview):
        person.say(MESSAGES[0])
    done.vote(), preview.vote(), removed.say(GIBBERISH)
    scripted.queue("")
    excused.say(MESSAGES[0]), excused.page()

    assert (
        "left out, from previews and removed participants: 1"
        in cli("study", "export", tmp_path).out
    )
    out = tmp_path / "export"
    lists = {file.name: file.read_text().split() for file in out.glob("approvals*")}
    assert lists == {
        "approvals.txt": [pid(1), pid(2)],
        "approvals-study1.txt": [pid(1)],
        "approvals-study2.txt": [pid(2)],
        "approvals-study3.txt": [],
    }
    assert (out / "submissions.txt").read_text().split() == ["session1", "session2"]
    assert (out / "submissions-study2.txt").read_text().split() == ["session2"]
    people = pd.read_csv(out / "participants.csv")
    assert people["submission_id"][0] == "session1"
    assert people["status"].tolist() == ["finished", "excused", "removed", "active"]
    assert people["warnings"].tolist() == [0, 0, 1, 0]
    (vote,) = pd.read_csv(out / "votes.csv", dtype=str).itertuples()
    a, b, *unvoted = map(json.loads, (out / "conversations.jsonl").read_text().splitlines())
    for line, name in ((a, vote.item_a), (b, vote.item_b)):
        assert (line["conversation_id"], line["model"]) == (vote.conversation_id, name)
        assert [one["content"] for one in line["messages"]] == [
            MESSAGES[0],
            f"From lab/{name}-chat",
        ]
    assert [(line["rater_id"], line["voted"]) for line in unvoted] == [(pid(4), False)] * 2
    cli("study", "export", tmp_path, "--all")
    assert pd.read_csv(out / "votes.csv")["source"].tolist() == ["prolific", "preview"]
    assert pd.read_csv(out / "participants.csv")["source"].iloc[-1] == "preview"


def test_grades_take_the_place_of_outcomes(cli, serve, tmp_path, database):
    dimensions = {"style": "?", "trust": "?"}
    site = serve(database=database, dimensions=dimensions, grades={"style": 7})
    for style, trust in ((3, "b"), (0, "tie"), (-2, "a")):
        site.vote("r1", site.ask("r1").json()["id"], style=style, trust=trust)
    for votes in (site.votes(), serve(database=database, dimensions={"trust": "?"}).votes()):
        assert list(votes)[:3] == ["item_a", "item_b", "grade"] and "outcome" not in votes
        assert votes["grade"].tolist() == [3, -1, 0, 0, -2, 1]
    cli("study", "export", tmp_path)
    read = humaine.read_votes(tmp_path / "export" / "votes.csv").frame
    assert read["outcome"].tolist() == ["a", "b", "tie", "tie", "b", "a"]
    assert read["grade"][::2].tolist() == [3, 0, -2]


@pytest.mark.parametrize(
    ("answers", "cast", "scale"),
    [
        (4, [2, 1, 2], (-2, -1, 1, 2)),
        (5, [0, 0], (-2, -1, 0, 1, 2)),
        (list("abcdefghijk"), [1, 2, 3, 4, 5], tuple(range(-5, 6))),
    ],
)
def test_a_graded_export_carries_its_scale(cli, serve, tmp_path, answers, cast, scale):
    site = serve(grades={"overall": answers})
    for grade in cast:  # Nobody chooses B.
        site.vote("r1", site.ask("r1").json()["id"], grade)
    cli("study", "export", tmp_path)
    for source in (tmp_path / "export" / "votes.csv", site.votes()):
        votes = humaine.read_votes(source)
        assert (votes.frame["grade"].tolist(), votes.grades) == (cast, scale)


def test_only_votes_with_a_name_shown_are_left_out(cli, serve, scripted, tmp_path, database):
    settings = talking(scripted.url, NAMES[:2]) | {"conversation": {"min_turns": 1}}
    site = serve(database=database, **settings)
    scripted.script = lambda ask: "Heron 7 is good at bread." if NAMES[0] in ask.model else "Bread."
    messages = [MESSAGES[0], "Is heron-7 any good?", "Tell me about Heron 7"]
    for number, message in enumerate(messages):
        person = site.join(link(number))
        assert ("Heron 7" in str(person.say(message))) == (number > 0)
        person.vote()
    cli("study", "export", tmp_path)
    file = tmp_path / "export" / "votes.csv"
    assert pd.read_csv(file)["leak"].all()
    for source in (file, site.votes()):
        votes = humaine.read_votes(source)
        assert votes.frame["rater_id"].tolist() == [pid(0)]
        left_out = [(entry.reason, entry.rows) for entry in votes.ledger]
        assert left_out == [(f"the rater was shown the name of '{NAMES[0]}'", 2)]
    assert len(humaine.read_votes(file, ignore="name_shown").frame) == 3
    assert "so that their vote is not fitted: 2" in site.dashboard()


def test_shared_prompts_are_exported_and_an_axis_keeps_its_name(serve):
    site = serve(questions=[AGE | {"axis": "grade"}, AGE | {"axis": "flags"}])
    site.rate("r1", grade="55+")
    assert "prompt_id" not in site.votes() and site.votes()["grade"].tolist() == ["55+"]
    for prompt in ("p1", "p2"):
        ballot = {"rater": "r1", "votes": {"overall": "a"}, "prompt_id": prompt}
        site.call("POST", f"/api/assignments/{site.ask('r1').json()['id']}/votes", json=ballot)
    assert site.votes()["prompt_id"].tolist()[1:] == ["p1", "p2"]
    people = site.store.do(lambda work: export.participants(work.db, work.study))
    assert people.filter(like="flags").columns.tolist() == ["study_flags", "flags"]


def test_a_spec_can_drop_leaks_and_cut_replies(cli, serve, scripted, tmp_path, database):
    rules = {"min_turns": 1, "topics": ["Anything you like", "Bread"]}
    site = serve(database=database, **talking(scripted.url), conversation=rules)
    for number, answer in enumerate(["I am Claude.", Answer("And", finish="length"), "Fine."]):
        person = site.join(link(number))
        scripted.queue(answer)
        person.say(MESSAGES[0]), person.say(MESSAGES[1]), person.vote()
    cli("study", "export", tmp_path)
    for drop, kept in (({"leak": True}, [1, 2]), ({"leak": "true", "cut": "true"}, [2])):
        votes = humaine.read_votes(tmp_path / "export" / "votes.csv", drop=drop)
        assert votes.frame["rater_id"].tolist() == list(map(pid, kept))
    assert set(site.votes()["topic"]) == {"Anything you like"} and "prompt_id" not in site.votes()


@pytest.mark.parametrize("released", [False, True])
def test_erasing_ignores_case_and_reaches_every_list(cli, serve, tmp_path, released):
    site, out = serve(comparisons=1), tmp_path / "export"
    for number in (0xA, 0xB):
        site.join(link(number, f"study{number}")).finish()
    for name in ("=Rater", "=rater"):
        site.rate(name)
    cli("study", "export", tmp_path), cli("study", "export", tmp_path, "--out", tmp_path / "copy")
    (out / "approvals-unknown.txt").write_text(f"{pid(0xB)}\n")
    if released:
        for file in (out / "export.json", out / "texts.csv", *out.glob("submissions*")):
            file.unlink()
    before = (out / "votes.csv").read_text().splitlines()

    run = cli("study", "erase", tmp_path, pid(0xB).upper(), "--out", tmp_path / "copy")
    assert run.status == 0 and "see that they are paid" in run.out
    for folder in (out, tmp_path / "copy"):
        everything = "".join(file.read_text() for file in folder.iterdir())
        assert pid(0xA) in everything and pid(0xB) not in everything
        assert "session11" not in everything
    assert (out / "votes.csv").read_text().splitlines() == [*before[:2], *before[3:]]
    assert "Nothing was erased" in cli("study", "erase", tmp_path, "=RATER").err
    assert cli("study", "export", tmp_path).status == 0


def holding(folder, *ids):
    return [file.name for file in folder.iterdir() if any(id in file.read_text() for id in ids)]


def test_an_erasure_can_be_run_again_for_an_export_that_it_missed(cli, serve, tmp_path):
    site, copy = serve(comparisons=1), tmp_path / "copy"
    for number in (0xA, 0xB):
        site.join(link(number)).finish()
    cli("study", "export", tmp_path, "--out", copy)
    assert cli("study", "erase", tmp_path, pid(0xB), "--out", tmp_path / "tpyo").status == 2
    assert cli("study", "erase", tmp_path, pid(0xB)).status == 0
    assert cli("study", "erase", tmp_path, pid(0xB).upper(), "--out", copy).status == 0
    assert holding(copy, pid(0xA)) and not holding(copy, pid(0xB), "session11")
    assert cli("study", "export", tmp_path, "--out", copy).status == 0


@pytest.mark.parametrize("name", ["votes.csv", "participants.csv", "notes.txt"])
def test_an_erasure_that_leaves_an_edited_file_cleans_the_rest_and_fails(
    cli, serve, tmp_path, name
):
    site, out = serve(comparisons=1), tmp_path / "export"
    for number in (1, 2):
        site.join(link(number)).finish()
    cli("study", "export", tmp_path)
    with (out / name).open("a") as file:
        file.write(f"Check {pid(2)}\n")
    edited = (out / name).read_text()
    for _ in range(2):
        run = cli("study", "erase", tmp_path, pid(2))
        assert run.status == 1 and f"Not taken out of {out / name}" in " ".join(run.out.split())
    assert holding(out, pid(2), "session2") == [name] and (out / name).read_text() == edited


def test_erasing_leaves_no_trace_in_a_running_study(cli, serve, scripted, tmp_path, database):
    question = AGE | {"options": ["staying-group", "leaving-group"]}
    rules = {"questions": [question], "conversation": {"min_turns": 1}}
    site = serve(database=database, **talking(scripted.url), **rules)
    for number, who in enumerate(("staying", "leaving"), start=1):
        person = site.join(link(number), age=f"{who}-group")
        person.say(f"These are {who}-words here")
        person.vote()
    cli("study", "export", tmp_path)
    assert "Comparisons deleted: 1" in cli("study", "erase", tmp_path, pid(2)).out

    everything = repr([site.rows(table) for table in schema.metadata.tables]).encode()
    files = (*tmp_path.glob("study.db*"), *tmp_path.glob("export/*"))
    everything += b"".join(file.read_bytes() for file in files)
    # The question's own options are stored too.
    everything = re.sub(rb"leaving-group., .staying-group", b"", everything)
    for kept, erased in (("staying-", "leaving-"), (pid(1), pid(2)), ("session1", "session2")):
        assert kept.encode() in everything and erased.encode() not in everything
    assert site.client.get(person.address).status_code == 404
    assert site.store.do(lambda work: work.pairs.ratings()["votes"].sum()) == 2
    again = cli("study", "erase", tmp_path, pid(2))
    assert again.status == 2 and "Nothing was erased" in again.err
