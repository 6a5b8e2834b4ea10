"""Has release 0.2.0 write the files in 0.2.0/.

    git worktree add RELEASE 2702ef9
    PYTHONPATH=RELEASE python tests/release/write_0_2_0.py

They are frozen. A test that fails on them has found a broken promise, and writing them again
mends nothing. All votes and verdicts are simulated.
"""

import json
import shutil
import sqlite3
import warnings
from contextlib import chdir, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import questions

import humaine
from humaine.cli import main
from humaine.pairing import Assigned, Focused, Guided, Voted

STORED = Path(__file__).resolve().with_name("0.2.0")
ITEMS = np.array(["alder", "birch", "cedar", "élm", "fir", "gum"])
SKILLS = np.array([0.7, 0.4, 0.1, -0.1, -0.4, -0.7])

# Each fit's votes, and its spec. The text is written beside the votes, as NAME.toml.
FITS = {
    "clusters": ("votes.csv", ""),
    "weights": ("weighted.csv", 'by = ["age"]'),
    "interactions": ("votes.csv", 'by = ["age", "plan"]\ninteractions = true'),
    "groups": (
        "votes.csv",
        'by = ["age"]\nwithin = "country"\nwithin_offset = true\ngroup_ties = true\n'
        'position = true\ncovariates = ["length"]',
    ),
    "average": (
        "votes.csv",
        'design_effect = "average"\ninteractions = false\npriors = { skill_sd = 1, tau_rate = 12 }',
    ),
    "independent": ("votes.csv", 'design_effect = false\nanchor = "alder=1200"'),
    "rankings": ("rankings.csv", ""),
    "grades": ("grades.csv", "grades = [1, 2, 3, 4, 5]"),
    "periods": ("votes.csv", 'period = "season"'),
    "judges": ("votes.csv", 'judges = ["verdicts.csv"]'),
    "item_covariates": ("votes.csv", 'items = "items.csv"'),
    "variational": ("weighted.csv", 'by = ["age"]\nengine = "variational"'),
    "nuts": ("votes.csv", 'engine = "nuts"'),
}


def pairs(rng, size):
    a = rng.integers(len(ITEMS), size=size)
    return a, (a + rng.integers(1, len(ITEMS), size)) % len(ITEMS)


def outcomes(rng, eta):
    scores = np.column_stack([eta, np.full(len(eta), -0.7), -eta])
    return np.array(["a", "tie", "b"])[(scores + rng.gumbel(size=scores.shape)).argmax(axis=1)]


def write_votes():
    """Sixty raters with tastes of their own, crossed with forty prompts."""
    rng = np.random.default_rng(0)
    rater = np.arange(60).repeat(10)
    prompt = rng.integers(40, size=600)
    a, b = pairs(rng, 600)
    season = rng.integers(4, size=600)
    length = rng.integers(-3, 4, 600)
    skill = SKILLS + rng.normal(0, 0.5, (60, 6))[rater] + rng.normal(0, 0.5, (40, 6))[prompt]
    skill[:, 1] += 0.5 * (rater % 2) - 0.2 * season
    eta = skill[np.arange(600), a] - skill[np.arange(600), b] + 0.2 + 0.1 * length
    shown = pd.DataFrame({"item_a": ITEMS[a], "item_b": ITEMS[b], "rater_id": rater})
    votes = shown.assign(
        outcome=outcomes(rng, eta),
        prompt_id=prompt,
        age=np.array(["young", "old"])[rater % 2],
        plan=np.array(["free", "paid"])[rater // 2 % 2],
        country=np.array(["US", "UK"])[rater // 4 % 2],
        season=2020 + season,
        length=length,
    )
    votes.to_csv("votes.csv", index=False)
    weight = rng.choice([0.5, 1, 2], 60)[rater]
    shown.assign(outcome=votes["outcome"], age=votes["age"], weight=weight).to_csv(
        "weighted.csv", index=False
    )
    grade = np.digitize(eta + rng.logistic(size=600), [-2, -0.5, 0.5, 2]) + 1
    shown.assign(grade=grade).to_csv("grades.csv", index=False)

    worth = 2 * SKILLS + rng.gumbel(size=(50, 6))
    places = [
        (ranking, ITEMS[item], place + 1)
        for ranking in range(50)
        for place, item in enumerate(np.argsort(-worth[ranking])[: 4 + ranking % 3])
    ]
    pd.DataFrame(places, columns=["ranking_id", "item", "rank"]).to_csv("rankings.csv", index=False)

    a, b = pairs(rng, 500)
    judged = 1.5 * SKILLS + [0, 0, 0, 0, 1.5, 0]
    verdicts = {"item_a": ITEMS[a], "item_b": ITEMS[b], "judged_by": "owl"}
    verdicts["outcome"] = outcomes(rng, judged[a] - judged[b] + 0.4)
    pd.DataFrame(verdicts).to_csv("verdicts.csv", index=False)

    items = {"item": ITEMS, "size": [9, 7, None, 5, 2, 1], "maker": list("xyxyxy")}
    pd.DataFrame(items).to_csv("items.csv", index=False)


def write_fit(name, votes, settings):
    Path(f"{name}.toml").write_text(f"draws = 500\nseed = 3\n{settings}".strip() + "\n")
    humaine.fit(votes, spec=f"{name}.toml").save(f"{name}.nc")
    fit = humaine.load(f"{name}.nc")
    answers = {
        "votes": votes,
        "spec": fit.spec.model_dump(mode="json"),
        "engine": fit.diagnostics["overall"].engine,
        "terms": questions.term_names(fit),
        "priors": questions.printed_priors(fit),
        "log_densities": questions.log_densities(fit),
    }
    for title, table in questions.tables(fit).items():
        answers[f"table {title}"] = json.loads(table.to_json(orient="split", index=False))
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in answers.items())
    Path(f"{name}.json").write_text(f"{{\n{lines}\n}}\n")
    print(name, answers["engine"], *answers["terms"], flush=True)


def write_selector():
    """With all that format 2 added: priors, a margin, prompts, a focus and a judge."""
    selector = humaine.PairSelector(
        ["alder", "birch", "cedar"], "ranking", seed=7, margin=0.2, priors={"log_nu_sd": 1.5}
    )
    for event in [
        Guided("owl", {"alder": (0.5, 0.1), "birch": (0.0, 0.1), "cedar": (-0.5, 0.2)}),
        Voted("alder", "cedar", "a", "r1", count=3, prompt="p1"),
        Assigned(1, "birch", "alder", 0.5, "r2", ("age: 55+",)),
        Voted("birch", "alder", "tie", assignment=1, prompt="p2"),
        Focused(("birch",)),
        Assigned(2, "cedar", "birch", 0.25, "r3"),
    ]:
        selector.apply(event)
    selector.save("selector.jsonl")


def write_study():
    """Two raters of the API, on a study of texts with a paused item."""
    from tests.study import service
    from tests.study.site import AGE, Site

    settings = service.write_study(Path("study"), questions=[AGE])
    with Site(settings) as site:
        site.call("PATCH", "/api/items", json={"name": "kestrel-4", "paused": True})
        site.rate("r1", "tie", age="18-34")
        site.rate("r2", "a", age="55+")
    with suppress(SystemExit):
        main(["study", "export", str(settings)])
    with closing(sqlite3.connect("study/study.db")) as db:
        Path("study/study.sql").write_text("\n".join(db.iterdump()) + "\n", encoding="utf-8")
    for path in Path("study").iterdir():
        if path.name not in ("study.toml", "study.sql", "export"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


if __name__ == "__main__":
    warnings.simplefilter("ignore", humaine.HumaineWarning)
    with TemporaryDirectory() as scratch, chdir(scratch):
        write_votes()
        write_selector()
        write_study()
        for name, (votes, settings) in FITS.items():
            write_fit(name, votes, settings)
        shutil.copytree(scratch, STORED)
