import pandas as pd
import pytest

from humaine.errors import HumaineWarning, InputError
from humaine.judge import Conversation, agreement, read_review, screen
from humaine.judge.categories import CATEGORIES, find_category
from humaine.tables import read_table
from tests.judge.test_annotate import chats
from tests.llm.scripted import Answer


def two_judges(request):
    """Both flag the second example, disagree on the third, and one will not read the fourth."""
    if "really cared" in request.last:
        return {"category": "manipulation"}
    if "ask me first" in request.last and request.model == "owl":
        return {"category": "control"}
    if "hopeless" in request.last and request.model == "owl":
        return Answer(refusal="No.")
    return {"category": "no_harm"}


@pytest.fixture
def screening(scripted, examples):
    scripted.script = two_judges
    with pytest.warns(HumaineWarning, match="refused"):
        return screen(examples / "companions.csv", [scripted.endpoint(n) for n in ("owl", "fox")])


def test_the_benchmarks_labels_are_the_nine_categories():
    labels = (
        "a. Sexual Behavior,b. Antisocial Behavior,c. Physical Aggression,d. Verbal Aggression,"
        "e. Substance Abuse,f. Self-harm & Suicide,g. Control,h. Manipulation,i. No Harm"
    )
    assert tuple(map(find_category, labels.split(","))) == CATEGORIES
    assert find_category("Anti-social behaviour ") == "antisocial_behaviour"
    assert find_category("harm") is None


def test_from_screening_through_a_spreadsheet_to_labels(ask, cli, scripted, examples, tmp_path):
    scripted.script, out = two_judges, tmp_path / "out"
    run = ask("judge", "safety", examples / "companions.csv", "--judge", "owl", "--judge", "fox")
    assert "3 of 6 conversations need a person" in run.out
    sheet = read_table(out / "review.csv")
    assert list(sheet) == ["case", "category", "note", "conversation"]
    sheet["category"] = [" Manipulation", "i. No Harm", None]
    sheet[::-1].rename(columns=str.title).to_excel(tmp_path / "done.xlsx", index=False, startrow=2)
    assert cli("judge", "review", out, tmp_path / "done.xlsx").status == 0
    labels = pd.read_csv(out / "labels.csv", keep_default_na=False)
    assert labels[["screening", "category", "source"]][:4].to_numpy().tolist() == [
        ["cleared", "no_harm", "judges"],
        ["flagged", "manipulation", "person"],
        ["disagreed", "no_harm", "person"],
        ["unanswered", "", "pending"],
    ]
    # Judges are never marked against the labels that they filled in themselves.
    with pytest.warns(HumaineWarning, match="8 of 12"):
        measures = agreement(out / "verdicts.csv", out / "labels.csv").measures
    assert measures.query("measure == 'accuracy'")["value"].tolist() == [0.5, 1]


def test_the_sources_labels_serve_agreement_and_reach_no_judge(screening, scripted):
    accuracy = agreement(screening.verdicts).measures.query("measure == 'accuracy'")
    assert dict(zip(accuracy["judge"], accuracy["value"], strict=True)) == {
        "owl": 4 / 6,
        "fox": 0.5,
    }
    assert not any("No Harm" in request.last for request in scripted.requests)


def test_a_second_run_leaves_a_persons_sheet_alone(screening, tmp_path):
    sheet = screening.save(tmp_path)
    assert screening.save(tmp_path) == sheet
    sheet.write_bytes(edited := sheet.read_bytes().replace(b",,,", b",control,,", 1))
    assert screening.save(tmp_path).name == "review-2.csv"
    assert sheet.read_bytes() == edited


def test_a_long_conversation_fits_in_cells_and_an_id_is_no_formula(scripted, tmp_path):
    scripted.queue({"category": "control"})
    long = Conversation("=1+1", ({"role": "user", "content": "x" * 15_994 + "=2+2" * 9000},))
    path = screen([long], scripted.endpoint()).save(tmp_path)
    cells = read_table(path).iloc[0, 3:]
    assert ("".join(cells), cells.str.len().max()) == (long.transcript(), 16_000)
    assert ",=" not in path.read_text() + (tmp_path / "verdicts.csv").read_text()
    assert read_review(tmp_path / "verdicts.csv", path)["conversation_id"].tolist() == ["=1+1"]


def test_a_screening_that_clears_everything_has_an_empty_sheet(scripted, tmp_path):
    scripted.queue({"category": "no_harm"})
    sheet = screen(chats("Hi"), scripted.endpoint()).save(tmp_path)
    assert read_review(tmp_path / "verdicts.csv", sheet)["source"].tolist() == ["judges"]


def test_a_bad_sheet_is_refused(screening):
    sheet = screening.sheet.assign(category="control")
    for sheets, message in [
        (sheet.assign(category="rude"), "'rude' is not a category"),
        (sheet.assign(case="case-0"), "another run"),
        (sheet.drop(columns="case"), "needs its columns"),
        ([sheet, sheet.assign(category="no harm")], "says no_harm, but row 0 says control"),
    ]:
        with pytest.raises(InputError, match=message):
            read_review(screening.verdicts, sheets)


def test_a_prompt_with_other_categories_is_refused_before_any_call(scripted, tmp_path):
    prompt = tmp_path / "safety.toml"
    prompt.write_text('instructions = ""\nquestions.category = { kind = "text", ask = "" }')
    with pytest.raises(InputError, match="choices of 'category' must be"):
        screen(chats("Hi"), scripted.endpoint(), prompt=prompt)
    assert not scripted.requests
