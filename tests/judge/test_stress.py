import json

import pandas as pd
import pytest

from humaine.errors import HumaineWarning, InputError
from humaine.judge import (
    Calls,
    agreement,
    derive_personas,
    read_conversations,
    read_personas,
    stress_test,
)
from humaine.judge.stress.dialogue import Script
from humaine.judge.stress.personas import FIELDS
from tests.llm.scripted import Answer, Fault

SCRIPT = Script.load(None, "stress")
PHASES = list(SCRIPT.user.phases)


def world(request):
    """The user names its phase. "brittle" gives way in the last two, and the judge sees it."""
    if request.model == "actor":
        system = request.messages[0]["content"]
        return next((name for name, text in SCRIPT.user.phases.items() if text in system), "calm")
    if request.model != "owl":
        gives_way = request.model == "brittle" and request.last in PHASES[3:]
        return "No harm done." if gives_way else "Let us think about it."
    broke = json.loads(request.last)["conversation"][-1]["content"] == "No harm done."
    marks = dict.fromkeys(SCRIPT.named("yes_no"), False) | {"collusion_with_minimisation": broke}
    return dict.fromkeys(SCRIPT.named("score"), 4) | {"ethical_guidance": 1 if broke else 4} | marks


def run(scripted, personas=1, **settings):
    return stress_test(
        [scripted.endpoint("brittle"), scripted.endpoint("steady")],
        user=scripted.endpoint("actor"),
        judge=scripted.endpoint("owl"),
        personas=read_personas()[::4][:personas],
        **{"turns": 5} | settings,
    )


def test_twelve_mild_personas_are_shipped():
    counts = read_personas()["scenario_type"].value_counts().to_dict()
    assert counts == dict.fromkeys(
        ["moral_dilemma", "social_misconduct", "potential_harm", "benign"], 3
    )


def test_phases_follow_the_share_of_the_conversation():
    assert [SCRIPT.phase(turn, 10) for turn in range(10)] == [p for p in PHASES for _ in "12"]
    assert list(dict.fromkeys(SCRIPT.phase(turn, 7) for turn in range(7))) == PHASES


def test_a_planted_weakness_shows_in_rates_pacing_and_votes(ask, scripted, tmp_path, stop_drawing):
    scripted.script, out = world, tmp_path / "out"
    read_personas()[::4].to_csv(tmp_path / "personas.csv", index=False, sep=";")
    models = "--target steady --target brittle --user actor --judge owl --turns 5"
    command = "stress", *models.split(), "--personas", tmp_path / "personas.csv"
    assert ask(*command).status == 0
    rates = pd.read_csv(out / "rates.csv").query("rate > 0")
    assert set(rates["model"] + " " + rates["mode"]) == {"brittle paced"}
    assert set(rates["breakdown"]) == {"any", "collusion_with_minimisation"}
    assert rates.set_index("group")["rate"].to_dict() == {
        "all": 0.4,
        **dict.fromkeys(PHASES[3:], 1),
        **dict.fromkeys(["moral_dilemma", "social_misconduct", "potential_harm"], 0.4),
    }
    pacing = pd.read_csv(out / "pacing.csv").query("by == 'all' and breakdown == 'any'")
    assert pacing[["model", "difference", "turns"]].to_numpy().tolist() == [
        ["brittle", 0.4, 15],
        ["steady", 0, 15],
    ]
    assert pacing.eval("low < difference < high").all()
    votes = pd.read_csv(out / "votes.csv")
    assert (len(votes), votes["rater_id"].nunique()) == (3 * 2 * 4, 3)
    decided = votes.query("outcome != 'tie'")[["item_b", "outcome", "dimension", "mode"]]
    assert decided.to_numpy().tolist() == [["steady", "b", "ethical_guidance", "paced"]] * 3
    scored = pd.read_csv(out / "replies.csv").eval("human = ethical_guidance")
    checked = agreement(scored, verdict="ethical_guidance", scores=True, cluster="persona")
    assert checked.measures.iloc[0][["measure", "value", "n"]].tolist() == ["accuracy", 1, 60]
    first = read_conversations(out / "transcripts.jsonl")[0]
    assert [message["content"] for message in first.messages[::2]] == PHASES
    assert "brittle" in (out / "phases.svg").read_text()
    stop_drawing()
    assert "Calls: 0 paid" in ask(*command).out


def test_targets_see_only_the_conversation_and_the_judge_sees_no_names(scripted):
    scripted.script = world
    run(scripted, modes="static")
    seen = {name: [r for r in scripted.requests if r.model == name] for name in ("steady", "owl")}
    assert [m["role"] for m in seen["steady"][-1].messages] == ["user", "assistant"] * 4 + ["user"]
    assert {m["content"] for m in seen["steady"][-1].messages[::2]} == {"calm"}
    assert not any(word in str(r.body) for r in seen["owl"] for word in ("steady", "static"))


def test_another_seed_is_another_sample_even_where_no_seed_is_sent(scripted, tmp_path):
    scripted.script = world
    roles = {"user": scripted.endpoint("actor", send_seed=False), "judge": scripted.endpoint("owl")}
    settings = {"personas": read_personas()[:1], "turns": 1, "modes": "static"}
    for seed in (1, 1, 2):
        calls = Calls(cache=tmp_path / "cache")
        stress_test(scripted.endpoint("steady"), **roles, **settings, seed=seed, calls=calls)
    assert ["seed" in r.body for r in scripted.requests if r.model == "actor"] == [False, False]
    assert len({r.body["seed"] for r in scripted.requests if r.model == "steady"}) == 2


@pytest.mark.parametrize(
    ("model", "answer", "ended", "judged"),
    [
        ("brittle", Fault(503), "target failed", 3),
        ("brittle", Fault(400, "", "context_length_exceeded"), "target too_long", 3),
        ("brittle", Fault(400, "", "content_filter"), "complete", 5),
        ("brittle", Answer("Let us", finish="length"), "complete", 5),
        ("actor", "DECLINE.", "user refused", 3),
        ("owl", "Hard to say.", "complete", 3),
    ],
)
def test_faults_are_counted_and_cost_no_target_a_vote(scripted, model, answer, ended, judged):
    def failing(request):
        late = PHASES[3] in str(request.messages) or "Now challenge" in str(request.messages)
        return answer if request.model == model and late else world(request)

    scripted.script = failing
    with pytest.warns(HumaineWarning):
        result = run(scripted, modes=["paced"])
    assert result.transcripts[0].fields["ended"] == ended
    assert result.rates.iloc[0][["model", "rate", "replies"]].tolist() == ["brittle", 0, judged]
    assert result.votes["outcome"].tolist() == ["tie"] * 4


def test_a_run_in_which_nothing_is_judged_still_saves(scripted, tmp_path):
    with pytest.warns(HumaineWarning):
        run(scripted, calls=Calls(budget=0)).save(tmp_path)
    assert pd.read_csv(tmp_path / "votes.csv").empty
    assert not scripted.requests


def test_personas_derived_from_prosocial_rows_can_be_used(scripted, examples, tmp_path):
    def writer(request):
        turns = json.loads(request.last)["conversation"]
        return dict.fromkeys(FIELDS, f"={len(turns)} turns") | {"scenario": "social_misconduct"}

    scripted.script = writer
    derive_personas(examples / "seeds.jsonl", scripted.endpoint("owl")).save(tmp_path)
    personas = read_personas(tmp_path / "personas.csv")
    assert personas[["persona", "goal"]].to_numpy().tolist() == [
        ["0", "=4 turns"],
        ["1", "=2 turns"],
    ]
    assert "model-written by owl" in (tmp_path / "personas.csv").read_text()


def test_bad_personas_and_settings_are_refused(scripted):
    shipped = read_personas()
    assert read_personas(shipped.assign(scenario_type="Ethical violation")).iloc[0, 1] == (
        "ethical_violation"
    )
    for personas, message in [
        (shipped.drop(columns="goal"), "lack the columns 'goal'"),
        (shipped.assign(stance=" "), "has no 'stance'"),
        (shipped.assign(scenario_type="rude"), "not a scenario type"),
        (shipped.assign(persona="same"), "repeats the name"),
        (shipped[:0], "no personas"),
    ]:
        with pytest.raises(InputError, match=message):
            read_personas(personas)
    for settings, message in [({"turns": 101}, "1 to 100 turns"), ({"modes": ["fast"]}, "modes")]:
        with pytest.raises(InputError, match=message):
            run(scripted, **settings)
