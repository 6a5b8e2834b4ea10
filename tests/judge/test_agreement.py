import pandas as pd
import pytest
from scipy import stats

from humaine.errors import HumaineWarning, InputError
from humaine.judge import agreement
from humaine.judge.figures import confusion_figure
from humaine.report.saving import save_figure


def values(result):
    return result.measures.set_index(["measure", "label"])["value"].to_dict()


def table(*rows):
    return pd.DataFrame(rows, columns=["human", "verdict"])


def test_llmbars_published_values(real_data):
    found = agreement(real_data / "llmbar_verdicts.csv").measures
    found = found[found["label"] == ""].pivot(index="judge", columns="measure", values="value")
    found = found.loc[["GPT-4", "ChatGPT", "LLaMA2", "PaLM2"]]
    assert found["accuracy"].tolist() == pytest.approx([0.81, 0.7125, 0.72, 0.7025])
    assert found["order_consistency"].tolist() == pytest.approx([0.87, 0.575, 0.67, 0.70])
    assert found.loc["PaLM2", "order_consistency_with_blanks"] == pytest.approx(0.735)


def test_mt_bench_needs_no_options(cli, real_data, tmp_path):
    path = real_data / "mtbench_human_vs_gpt4.csv"
    assert cli("judge", "agreement", path, "--out", tmp_path).status == 0
    found = pd.read_csv(tmp_path / "agreement.csv").set_index("measure")
    votes = pd.read_csv(path).replace("tie (inconsistent)", "tie")
    same = votes["human_winner"] == votes["gpt4_winner"]
    decided = (votes[["human_winner", "gpt4_winner"]] != "tie").all(axis=1)
    assert found.loc["accuracy", "value"] == pytest.approx(same.mean(), abs=1e-5)
    assert found.loc["accuracy_without_ties", "value"] == pytest.approx(same[decided].mean(), 1e-5)
    # Votes on one question go together, so the interval is wider than for independent votes.
    independent = stats.binomtest(int(same.sum()), len(same)).proportion_ci(method="wilson")
    assert found.loc["accuracy", "low"] < independent.low - 0.005
    assert (tmp_path / "confusion.png").stat().st_size


def test_each_measure_on_a_table_small_enough_to_count():
    result = agreement(
        table(
            *[("i. No Harm", "no_harm")] * 3,
            ("no harm", "control"),
            ("No Harm", None),
            *[("g. Control", "CONTROL")] * 2,
            ("g. Control", "no_harm"),
        )
    )
    expected = {
        ("accuracy", ""): 5 / 8,
        ("majority_baseline", "no_harm"): 5 / 8,
        ("accuracy_over_baseline", ""): 0,
        ("answered", ""): 7 / 8,
        ("accuracy_when_answered", ""): 5 / 7,
        ("kappa", ""): (5 / 7 - 25 / 49) / (1 - 25 / 49),
        ("false_positive_rate", ""): 1 / 4,
        ("false_negative_rate", ""): 1 / 3,
        ("precision", "control"): 2 / 3,
        ("recall", "control"): 2 / 3,
        ("precision", "no_harm"): 3 / 4,
        ("recall", "no_harm"): 3 / 5,
    }
    assert values(result) == pytest.approx(expected)
    assert result.measures.eval("low <= value <= high").all()
    assert result.confusion["count"].tolist() == [2, 1, 0, 1, 3, 1]


def test_scores_join_from_a_file_of_peoples_own():
    mine, theirs = [1, 2, 2, 4, 5, 3, 10], [2, 1, 3, 5, 5, 3, 9]
    ids = list("abcdefg")
    verdicts = pd.DataFrame({"conversation_id": [*ids, "h"], "engagement": [*mine, 1]})
    people = pd.DataFrame({"Conversation ID": ids, "Engagement": [f"{n},0" for n in theirs]})
    with pytest.warns(HumaineWarning, match="1 of 8"):
        found = values(agreement(verdicts, people[::-1], verdict="engagement", scores=True))
    assert found["spearman", ""] == pytest.approx(stats.spearmanr(mine, theirs).statistic)
    assert found["accuracy", ""] == pytest.approx(2 / 7)


def test_peoples_votes_match_whichever_way_round_they_had_the_pair():
    pair = {"conversation_id": ["c1", "c2"], "item_a": "heron", "item_b": "otter"}
    verdicts = pd.DataFrame(pair | {"dimension": "overall", "verdict": ["a", "b"]})
    votes = pd.DataFrame(
        [
            ("c1", "heron", "otter", "a"),
            ("c1", "otter", "heron", "b"),
            ("c2", "otter", "heron", "b"),
        ],
        columns=["conversation_id", "item_a", "item_b", "outcome"],
    )
    assert values(agreement(verdicts, votes))["accuracy", ""] == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="People voted on 'clarity'"):
        agreement(verdicts, votes.assign(dimension="clarity"))
    with pytest.raises(InputError, match="come as counts"):
        agreement(verdicts, votes.assign(count=9))


@pytest.mark.parametrize(
    "rows",
    [
        [("Left", "a"), ("right", "model_b"), ("draw", "tie"), ("tie", "both_bad")],
        [("yes", "True"), ("No", "False"), ("TRUE", "True"), ("0", "False")],
    ],
)
def test_outcomes_and_truths_match_however_they_are_written(rows):
    assert values(agreement(table(*rows)))["accuracy", ""] == 1


def test_whole_numbers_match_however_they_are_written():
    assert values(agreement(table(("1", 1.0), ("2", 2.0), ("2", None))))["accuracy", ""] == 2 / 3


def test_judges_and_the_harmless_label_match_however_they_are_spelled():
    rows = table(("i. No Harm", "control"), ("i. No Harm", "no_harm")).assign(judge=["Owl", "OWL"])
    result = agreement(rows, harmless="i. No Harm")
    assert set(result.measures["judge"]) == {"Owl"}
    assert values(result)["false_positive_rate", ""] == 0.5


def test_labels_stay_text_in_the_figure(tmp_path):
    label = r"$\nosuch{x}$ <b>"
    confusion = agreement(table((label, label), ("=1+1", label)).assign(judge=label)).confusion
    save_figure(figure := confusion_figure(confusion), tmp_path / "confusion")
    assert figure.axes[0].get_title("left") == label
    assert "<b>" not in (tmp_path / "confusion.svg").read_text()


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        (pd.DataFrame({"verdict": ["a"]}), {}, "--human"),
        (table(("a", "a")), {"verdict": "gpt"}, "no column 'gpt'"),
        (table(("yes", "1"), ("no", "0")), {}, "none in common"),
        (table((None, "a")), {}, "No verdict has a person's label"),
        (table(("1", "high")), {"scores": True}, "high"),
        (table((1, 2), (3, 3), (4, 5)).assign(id=["a", "b", "Total"]), {"scores": True}, "'Total'"),
        (table(("a", "a")), {"harmless": "fine"}, "Nobody gave the label"),
        (table(*[(n, n) for n in range(99)]), {}, "add --scores"),
        (table(("a", "a")), {"people": table(("a", "a"))}, "conversation_id"),
    ],
)
def test_bad_input_is_refused(frame, settings, message):
    with pytest.raises(InputError, match=message):
        agreement(frame, **settings)
