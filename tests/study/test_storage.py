import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import MetaData

from humaine.errors import HumaineWarning, InputError
from humaine.study import assignments, server
from humaine.study.settings import Study
from humaine.study.storage import Store, schema
from humaine.study.storage.database import VERSION_TABLE, connect, locate, writing
from tests.release.stored import STORED, restore
from tests.study.service import NAMES, SETTINGS, write_study
from tests.study.site import AGE, MESSAGES, link, pid, talking


def test_the_migrations_build_todays_tables(serve, database):
    with serve(database=database).store.engine.connect() as db:
        context = MigrationContext.configure(db, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []


def as_released(tmp_path, database, release, revision):
    """The released study in SQLite, or its rows in the released tables of PostgreSQL."""
    restore(STORED.with_name(release) / "study" / "study.sql", tmp_path / "study.db")
    if database == "study.db":
        return
    engines = [
        connect(locate(Study.load(write_study(tmp_path, database=one))))
        for one in ("study.db", database)
    ]
    with engines[0].connect() as source, engines[1].begin() as target:
        config = Config(attributes={"connection": target, "version_table": VERSION_TABLE})
        config.set_main_option("script_location", "humaine.study.storage:migrations")
        command.upgrade(config, revision)
        (released := MetaData()).reflect(source)
        for table in released.sorted_tables:
            target.execute(table.delete())
            if rows := source.execute(table.select()).mappings().all():
                target.execute(table.insert(), rows)
        for name in ("items", "raters", "turns"):
            target.exec_driver_sql(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}")
    for engine in engines:
        engine.dispose()


def test_a_study_of_version_2_carries_on(serve, tmp_path, database):
    as_released(tmp_path, database, "0.2.0", revision="2")
    site = serve(database=database, questions=[AGE])
    assert site.votes()["outcome"].tolist() == ["tie", "a"]
    site.join(link(1), age="55+").finish()
    site.decide("r1", removed=True)
    assert site.votes()["rater_id"].tolist() == ["r2", pid(1), pid(1)]
    assert [row.consent_version for row in sorted(site.rows("raters"))] == [None, None, 1]


def test_a_study_of_version_1_carries_on(serve, scripted, tmp_path, database):
    as_released(tmp_path, database, "0.1.0", revision="1")
    site = serve(database=database, **talking(scripted.url, NAMES[:3]))
    stored = site.votes()[["rater_id", "outcome", "age"]].to_numpy().tolist()
    assert stored == [[pid(1), "a", "55+"], ["r1", "tie", "18-34"]]
    assert [turn.text for turn in site.rows("turns")] == ["ok", MESSAGES[0]]
    assert "Thank you" in site.client.get(link(1), follow_redirects=True).text
    site.rate("r2")
    ratings = (
        site.store.do(lambda work: work.pairs.ratings()).set_index("item").loc[list(NAMES[:3])]
    )
    assert (ratings["votes"].tolist(), ratings["active"].tolist()) == ([3, 3, 0], [1, 1, 0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (f"UPDATE {VERSION_TABLE} SET version_num = '99'", "version 99, from a newer humaine"),
        (f"DROP TABLE {VERSION_TABLE}", "not a study's"),
    ],
)
def test_a_newer_or_foreign_database_is_refused(tmp_path, database, change, message):
    study = Study.load(write_study(tmp_path, database=database))
    with closing(Store(study)) as store, writing(store.engine) as db:
        db.exec_driver_sql(change)
    with pytest.raises(InputError, match=message):
        Store(study)


def test_a_commit_waits_for_the_disk(serve, database):
    # kill -9 cannot show this: the operating system's cache outlives the process.
    query, wanted = (
        ("PRAGMA synchronous", 2) if "://" not in database else ("SHOW synchronous_commit", "on")
    )
    assert (
        serve(database=database).store.do(lambda work: work.db.exec_driver_sql(query).scalar())
        == wanted
    )


def test_a_faulty_step_takes_nothing_else_with_it(tmp_path, database):
    def faulty(work):
        assignments.for_api_rater(work, "doomed", {})
        raise ZeroDivisionError

    async def together(store):
        first, last = (store.run(assignments.for_api_rater, name, {}) for name in ("r1", "r2"))
        return await asyncio.gather(first, store.run(faulty), last, return_exceptions=True)

    study = Study.load(write_study(tmp_path, database=database))
    server.prepare(study)
    with closing(Store(study)) as store:
        first, fault, last = asyncio.run(together(store))
        assert isinstance(fault, ZeroDivisionError)
        assert store.do(lambda work: {pair.id for pair in work.pairs.in_progress()}) == {
            first.id,
            last.id,
        }
        assert store.do(lambda work: len(work.db.execute(schema.raters.select()).all())) == 2


def test_steps_from_several_threads_take_turns(serve):
    store, names = serve().store, [f"r{number}" for number in range(20)]
    with ThreadPoolExecutor(4) as pool:
        pairs = list(pool.map(lambda name: store.do(assignments.for_api_rater, name, {}), names))
    waiting = store.do(lambda work: work.pairs.in_progress())
    assert {pair.id for pair in waiting} == {pair.id for pair in pairs}


def test_items_follow_the_settings_file(serve):
    def active(site):
        return set(site.store.do(lambda work: work.pairs.active))

    serve().call("POST", "/api/items", json={"name": "added", "text": "More."})
    with pytest.warns(HumaineWarning, match=f"paused: '{NAMES[3]}'"):
        assert active(serve(items=SETTINGS["items"][:3])) == {*NAMES[:3], "added"}
    assert active(serve()) == {*NAMES, "added"}


def test_an_item_can_change_until_it_has_a_vote(serve):
    def items(text):
        return [{"name": NAMES[0], "text": text}, {"name": NAMES[1], "text": "Same."}]

    serve(items=items("A tpyo.")).join("/?PROLIFIC_PID=preview").vote()
    person = serve(items=items("A typo.")).join()
    assert "A typo." in person.reads()
    person.vote()
    with pytest.raises(InputError, match=f"'{NAMES[0]}' has votes"):
        serve(items=items("Something else."))


def test_a_vote_on_an_items_old_text_is_not_counted_for_its_new_one(serve):
    def items(text):
        return [{"name": NAMES[0], "text": text}, {"name": NAMES[1], "text": "Same."}]

    person = serve(items=items("Before.")).join()
    here = person.here()
    site = serve(items=items("After."))
    person.vote("a", here)
    assert site.votes().empty and "After." in person.reads()


@pytest.mark.parametrize(
    "change",
    [
        {"dimensions": {"overall": "Which is worse?"}},
        {"grades": {"overall": 5}},
        {"questions": [AGE | {"text": "How old is your dog?"}]},
        {"questions": [AGE | {"options": ["18-34", "35-54", "55+"]}]},
    ],
)
def test_a_question_can_change_until_it_is_answered(serve, change):
    changed = {"questions": [AGE]} | change
    serve(**changed).join("/?PROLIFIC_PID=preview", age="55+").vote("2")
    serve(questions=[AGE]).join(age="55+").vote()
    serve(dimensions={"another": "?"})  # Taking a question out does not free its name.
    with pytest.raises(InputError, match="has answers, and its question or options have changed"):
        serve(**changed)


def test_a_question_may_be_laid_out_afresh(serve, database):
    serve(database=database, questions=[AGE]).join(age="55+").vote()
    again = AGE | {"text": "How old\nare you?", "options": AGE["options"][::-1]}
    assert len(serve(database=database, questions=[again]).votes()) == 1
    with pytest.raises(InputError, match="It was 'Which do you prefer"):
        serve(database=database, dimensions={"overall": "Which is worse?"})


def test_each_consent_text_and_instruction_is_recorded(serve, database, cli, tmp_path):
    def fingerprint(page):
        return re.search(r'name="asked" value="(\w+)"', page)[1]

    site = serve(database=database, consent="Old terms.", instructions="Be quick.")
    person = site.join(link(1))
    person.vote()
    old_form = {"consent": "yes", "asked": fingerprint(site.client.get(link(2)).text)}
    old_ballot = {"vote-overall": "a", "asked": fingerprint(person.page())}
    with pytest.warns(HumaineWarning, match="text has changed. It is recorded as version 2"):
        site = serve(database=database, consent="New terms.", instructions="Take care.")
    again = site.client.post(link(2), data=old_form).text
    assert "New terms." in again and "Please read it again" in again
    assert site.client.post(f"{person.here()}/votes", data=old_ballot).status_code == 409
    assert (len(site.rows("raters")), len(site.votes())) == (1, 1)

    site.join(link(2)).vote()
    cli("study", "export", tmp_path)
    out = tmp_path / "export"
    assert pd.read_csv(out / "participants.csv")["consent_version"].tolist() == [1, 2]
    assert pd.read_csv(out / "votes.csv")["instructions_version"].tolist() == [1, 2]
    assert pd.read_csv(out / "texts.csv")[["kind", "version", "text"]].to_numpy().tolist() == [
        ["consent", 1, "Old terms."],
        ["consent", 2, "New terms."],
        ["instructions", 1, "Be quick."],
        ["instructions", 2, "Take care."],
    ]


def test_a_model_with_votes_can_move_but_not_change_its_prompt(serve):
    serve(**talking("http://127.0.0.1:1", NAMES[:2])).rate("r1")
    serve(**talking("http://127.0.0.1:2", NAMES[:2], timeout=5))
    with pytest.raises(InputError, match="has votes"):
        serve(**talking("http://127.0.0.1:2", NAMES[:2], system="Be rude."))


@pytest.mark.parametrize(
    "prolific", [{}, {"studies": {"one": {"completion_code": "C1"}, "two": {}}}]
)
def test_a_missing_completion_code_is_pointed_out(tmp_path, prolific):
    with pytest.warns(HumaineWarning, match="without a code"):
        server.prepare(Study.load(write_study(tmp_path, prolific=prolific)))


def test_a_name_inside_a_text_is_pointed_out(serve):
    with pytest.warns(HumaineWarning, match="name in the text of 'fizz'"):
        serve(items=[{"name": "fizz", "text": "Drink Fizz!"}, {"name": "pop", "text": "Popular."}])
