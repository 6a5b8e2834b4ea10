"""Has release 0.1.0 write the files in 0.1.0/: ``python -m tests.release.write_0_1_0``.

They are frozen. A test that fails on them has found a broken promise, and writing them again
mends nothing. The votes are simulated, and the judge's and the models' answers scripted.
"""

import json
import shutil
import sqlite3
import warnings
from contextlib import chdir, closing, suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import humaine
from benchmarks.release import CHECKOUT, release, run
from tests.release.stored import PLAIN, STORED, TABLES

VERSION = "0.1.0"
SPEC = """\
version = 1
by = ["age", "plan"]
within = "country"
within_offset = true
group_ties = true
position = true
covariates = ["length"]
population = "population.csv"
engine = "laplace"
draws = 500
seed = 3

[columns]
outcome = "verdict"

[bands]
age = [18, 35, 55]

[recodes.plan]
trial = "free"

[priors]
tau_rate = 6
"""
PROMPT = """\
version = 1
instructions = "You compare two assistants."

[questions.overall]
kind = "choice"
ask = "Which served the user better."
choices = { first = "", second = "", tie = "neither is better" }
"""


def command(*words):
    from humaine.cli import main

    with suppress(SystemExit):
        main([str(word) for word in words])


def keep(folder, *names):
    for name in names:
        (STORED / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(folder, name), STORED / name)


def dump(database, name):
    with closing(sqlite3.connect(database)) as db:
        marks = {
            m: db.execute(f"PRAGMA {m}").fetchone()[0] for m in ("application_id", "user_version")
        }
        lines = [*(f"PRAGMA {mark} = {value};" for mark, value in marks.items()), *db.iterdump()]
    (STORED / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def simulated_votes():
    """Two dimensions with different items, unknown ages, anonymous votes and an empty cell."""
    from tests.studies import make_truth

    rng, parts = np.random.default_rng(0), []
    axes = {"country": ("US", "UK"), "age": ("25", "40", "70"), "plan": ("trial", "paid")}
    cell, weight = rng.choice(11, 90), rng.choice([0.5, 1, 2], 90)
    for name, items, each in (("overall", 4, 5), ("style", 3, 2)):
        tau = {"country": 0.2, "age": 0.1, "plan": 0.9}
        truth, rater = make_truth(rng, items, axes, tau, taste_sd=0.4), np.arange(90).repeat(each)
        length = rng.integers(-3, 4, len(rater))
        votes = truth.cast(cell, rater, rng, tilt=0.2 + 0.1 * length).astype({"age": str})
        parts.append(votes.assign(dimension=name, length=length, weight=weight[rater]))
    votes = pd.concat(parts, ignore_index=True).rename(columns={"outcome": "verdict"})
    votes["age"] = votes["age"].mask(votes["rater_id"] < 6, "")
    votes["rater_id"] = ("r" + votes["rater_id"].astype(str)).mask(votes["rater_id"] > 86, "")
    votes.loc[7, "verdict"] = None
    return votes


def write_fits():
    simulated_votes().to_csv("votes.csv", index=False)
    groups = {"country": ["US", "UK"], "age": ["18-34", "35-54", "55+"], "plan": ["free", "paid"]}
    cells = pd.MultiIndex.from_product(groups.values(), names=groups).to_frame(index=False)
    cells.assign(count=[90, 30, 70, 50, 120, 20, 25, 10, 20, 15, 40, 5]).to_csv(
        "population.csv", index=False
    )
    Path("spec.toml").write_text(SPEC)
    command("fit", "votes.csv", "--spec", "spec.toml", "--out", "fit")
    # The other engine, and nothing optional: no axis, no rater and no side.
    counts = {"winner": list("abbcé"), "loser": list("bacéa"), "count": [7, 3, 6, 5, 1]}
    humaine.fit(pd.DataFrame(counts), engine="nuts", draws=800).save(PLAIN)
    keep(".", "votes.csv", "population.csv", "spec.toml", "fit/posterior.nc", "fit/run.json")
    (STORED / "tables").mkdir()
    for name, (path, ask) in TABLES.items():
        table = ask(humaine.load(path))
        table.to_csv(STORED / "tables" / f"{name}.csv", index=False, float_format="%.8g")


def write_selector():
    from humaine.pairing import Added, Assigned, Cancelled, Paused, Resumed, Voted

    selector = humaine.PairSelector(["alder", "birch", "cedar"], "best", seed=7, dimension="trust")
    who = ("r1", ("age: 55+",))
    for event in [
        Voted("alder", "cedar", "a", count=3),
        Assigned(1, "birch", "alder", 0.5, *who),
        Voted("birch", "alder", "tie", *who, assignment=1),
        Voted("birch", "alder", "b", *who, dimension="style", assignment=1),
        Assigned(2, "cedar", "birch", 0.125),
        Cancelled(2),
        Added("élm"),
        Paused("birch"),
        Paused("cedar"),
        Resumed("birch"),
        Assigned("link", "élm", "alder", 0.25, "r2"),
    ]:
        selector.apply(event)
    selector.save(STORED / "selector.jsonl")


def write_study(url):
    """A participant from Prolific, with a warning and a conversation; and a rater of the API."""
    from tests.study import service
    from tests.study.site import AGE, MESSAGES, Site, link, talking

    talk = {"conversation": {"min_turns": 1}, "questions": [AGE]}
    settings = service.write_study(Path("study"), **talking(url, service.NAMES[:3]), **talk)
    with Site(settings) as site:
        site.call(
            "PATCH", "/api/items", json={"name": "kestrel-4", "paused": True}
        ).raise_for_status()
        person = site.join(link(1), age="55+")
        person.send("ok")
        person.say(MESSAGES[0])
        person.vote("a")
        site.rate("r1", "tie", age="18-34")
    command("study", "export", settings)
    keep(".", settings, *Path("study/export").iterdir())
    dump("study/study.db", "study/study.sql")


def write_judge(server):
    Path("judge").mkdir()
    Path("judge/prompt.toml").write_text(PROMPT)
    with Path("judge/chats.jsonl").open("w") as file:
        for model, reply in (("heron", "Six minutes."), ("otter", "It depends.")):
            messages = [
                {"role": "user", "content": "How long do I boil an egg?"},
                {"role": "assistant", "content": reply},
            ]
            print(
                json.dumps({"conversation_id": "c1", "model": model, "messages": messages}),
                file=file,
            )
    server.queue({"overall": "first"}, {"overall": "second"})
    options = ("--judge", "owl", "--base-url", server.url, "--prompt", "judge/prompt.toml")
    command("judge", "pairs", "judge/chats.jsonl", *options, "--out", "judge")
    keep(".", *(path for path in Path("judge").iterdir() if path.name != "cache.sqlite"))
    dump("judge/cache.sqlite", "judge/cache.sql")


def write_other_folders():
    command("plan", "--items", 3, "--raters", 20, "--replications", 2, "--jobs", 1, "--out", "plan")
    command("judge", "agreement", CHECKOUT / "data/judge/verdicts.csv", "--out", "agreement")
    keep(".", "plan/plan.json", *Path().glob("plan/*.csv"), *Path().glob("agreement/*.csv"))


if __name__ == "__main__" and Path(humaine.__file__).parents[1] != release(VERSION):
    print(run(release(VERSION), "-m", "tests.release.write_0_1_0").printed)
elif __name__ == "__main__":
    from tests.llm.scripted import ScriptedServer

    assert version("humaine") == VERSION
    STORED.mkdir()
    warnings.simplefilter("ignore", humaine.HumaineWarning)
    with TemporaryDirectory() as scratch, chdir(scratch), ScriptedServer() as scripted:
        write_fits()
        write_selector()
        write_study(scripted.url)
        write_judge(scripted)
        write_other_folders()
