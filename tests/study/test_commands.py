import json
import re
import socket

import pandas as pd
import pytest

import humaine
from humaine.errors import InputError
from humaine.study import assignments
from humaine.study.settings import Study
from humaine.study.storage import schema
from tests.study.service import NAMES, SETTINGS, write_study
from tests.study.site import AGE, MESSAGES, link, pid, talking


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
    rules = {"conversation": {"min_turns": 1}, "monitor": {"warnings": 0}}
    limits = {"failed_turns": 1}
    site = serve(database=database, **talking(scripted.url), **rules, limits=limits)
    links = (link(1), link(2, "study2"), link(3, "study3"), link(4), "/?PROLIFIC_PID=preview")
    done, excused, removed, unfinished, preview = map(site.join, links)
    for person in (done, removed, unfinished, preview):
        person.say(MESSAGES[0])
    done.vote(), preview.vote(), removed.say("ok")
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
    people = pd.read_csv(out / "participants.csv")
    assert people["status"].tolist() == ["finished", "excused", "removed", "active", "finished"]
    assert people["warnings"].tolist() == [0, 0, 1, 0, 0]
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


def test_erasing_leaves_no_trace_in_a_running_study(cli, serve, scripted, tmp_path, database):
    question = AGE | {"options": ["staying-group", "leaving-group"]}
    rules = {"questions": [question], "conversation": {"min_turns": 1}}
    site = serve(database=database, **talking(scripted.url), **rules)
    for number, who in enumerate(("staying", "leaving"), start=1):
        person = site.join(link(number), age=f"{who}-group")
        person.say(f"These are {who}-words here")
        person.vote()
    assert "Comparisons deleted: 1" in cli("study", "erase", tmp_path, pid(2)).out

    everything = repr([site.rows(table) for table in schema.metadata.tables]).encode()
    everything += b"".join(file.read_bytes() for file in tmp_path.glob("study.db*"))
    for kept, erased in (("staying-", "leaving-"), (pid(1), pid(2)), ("session1", "session2")):
        assert kept.encode() in everything and erased.encode() not in everything
    assert site.client.get(person.address).status_code == 404
    assert site.store.do(lambda work: work.pairs.ratings()["votes"].sum()) == 2
    again = cli("study", "erase", tmp_path, pid(2))
    assert again.status == 2 and "Nothing was erased" in again.err
