import pandas as pd
import pytest

from humaine import HumaineWarning, InputError, read_votes
from humaine.spec import Spec
from humaine.votes import prepare
from tests.votes.views import EXAMPLES, column, ledger, rows, with_columns

pytestmark = pytest.mark.filterwarnings("error")

PROLIFIC = "Submission id,Participant id,Status,Age\n"


@pytest.fixture
def join(save):
    """Join tables of raters to one vote each of r1 and r2, and form the groups of age."""

    def run(*texts, **settings):
        tables = [save(text, f"raters{i}.csv") for i, text in enumerate(texts)]
        votes = read_votes(with_columns(rater_id=["r1", "r2"]), raters=tables, by="age", **settings)
        return prepare(votes, Spec())

    return run


@pytest.mark.parametrize("early", [True, False])
def test_prolifics_export(early):
    spec = Spec(by=("age", "ethnicity", "politics", "sex"), within="country")
    files = EXAMPLES / "canonical.csv", EXAMPLES / "prolific.csv"
    votes = prepare(read_votes(files[0], spec if early else None, raters=files[1]), spec)
    assert {row[3:] for row in rows(votes, "rater_id", *spec.cell_columns)} == {
        ("r1", "US", "18-34", "White", "Democrat", "Female"),
        ("r2", "US", "35-54", "Black", "Republican", "Male"),
        ("r3", "UK", "55+", "unknown", "Labour", "Female"),
    }
    assert ledger(votes)["the submission was returned"] == 3
    assert [file.name for file in votes.inputs] == ["canonical.csv", "prolific.csv"]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("RETURNED,40", "the submission was returned"),
        ("TIMED-OUT,40", "the submission timed out"),
        ("Timed out,40", "the submission timed out"),
        ("REJECTED,40", "the submission was rejected"),
        ("SCREENED OUT,40", "the rater was screened out"),
        ("APPROVED,CONSENT_REVOKED", "consent was revoked"),
    ],
)
def test_who_is_left_out(join, row, reason):
    votes = join(f"{PROLIFIC}s1,r1,AWAITING REVIEW,20\ns2,r2,{row}\n")
    assert (column(votes, "rater_id"), ledger(votes)) == (["r1"], {reason: 1})


def test_one_person_in_several_exports(join):
    first = f"{PROLIFIC}s1,r1,APPROVED,DATA_EXPIRED\ns2,r2,APPROVED,40\n"
    second = f"{PROLIFIC}s3,r1,APPROVED,20\ns4,r2,APPROVED,41\n"
    assert column(join(first, second), "age") == ["18-34", "35-54"]


def test_a_finished_submission_keeps_a_rater_but_not_against_their_will(join):
    text = f"{PROLIFIC}s1,r1,RETURNED,20\ns2,r1,APPROVED,20\ns3,r2,APPROVED,40\n"
    with pytest.warns(HumaineWarning, match="finished and an unfinished"):
        votes = join(text + "s4,r2,RETURNED,CONSENT_REVOKED\n")
    assert (column(votes, "rater_id"), ledger(votes)) == (["r1"], {"consent was revoked": 1})


@pytest.mark.parametrize(
    ("more", "warning"),
    [("r2,40\nr2,70\n", "1 of the raters.*conflict on 'age'"), ("r9,40\n", "do not match")],
)
def test_conflicts_and_strangers_are_reported_without_saving_ids(join, more, warning):
    with pytest.warns(HumaineWarning, match=warning):
        votes = join(f"rater_id,age\nr1,20\n{more}")
    assert column(votes, "age") == ["18-34", "unknown"]
    assert "'r2'" in votes.private_notes[0]
    assert "r2" not in repr((votes.warnings, votes.ledger, votes.spec))


def test_ids_match_whatever_their_case_or_type(join):
    assert column(join("Rater ID,age\n R1 ,20\nR2,40\n"), "age") == ["18-34", "35-54"]
    for ids in ([7.0, 8.0], ["7.0", "8.0"]):
        raters = pd.DataFrame({"rater_id": ids, "sex": ["f", "m"]})
        votes = read_votes(with_columns(rater_id=["8", "7"]), raters=raters)
        assert column(votes, "sex") == ["m", "f"]


def test_the_table_fills_the_gaps_of_the_votes():
    votes = with_columns(rater_id=["r1", "r2"], sex=["f", None])
    with pytest.warns(HumaineWarning, match="differ in 1 rows"):
        found = read_votes(votes, raters=pd.DataFrame({"rater_id": ["r1", "r2"], "Sex": "m"}))
    assert column(found, "sex") == ["f", "m"]


def test_the_spec_names_the_column_of_ids(join):
    assert column(join("who,age\nr1,20\nr2,60\n", raters_on="who"), "age") == ["18-34", "55+"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("who,age\nr1,20\n", "no column of rater ids.*raters_on"),
        ("rater_id,age\n", "no raters"),
        ("rater_id,age\nq1,20\n", "No value of 'rater_id'.*'q1'"),
        ("rater_id,years\nr1,20\nr2,20\n", "no column 'age'.*'years'"),
        (f"{PROLIFIC}s1,r1,RETURNED,20\ns2,r2,REJECTED,20\n", "No votes are left.*returned"),
    ],
)
def test_refusals(join, text, message):
    with pytest.raises(InputError, match=message):
        join(text)


def test_anonymous_votes_cannot_be_joined():
    with pytest.raises(InputError, match="no column 'rater_id'"):
        read_votes(EXAMPLES / "counts.csv", raters=EXAMPLES / "prolific.csv")


def test_labels_join_on_any_column():
    topics = {"file": EXAMPLES / "topics.csv", "on": "conversation_id"}
    votes = read_votes(EXAMPLES / "canonical.csv", labels=topics, by="topic")
    assert column(votes, "topic") == pd.read_csv(EXAMPLES / "topics.csv")["topic"].tolist()


def test_real_raters_joined_equal_raters_in_place(real_data):
    whole = pd.read_csv(real_data / "prism_us.csv")
    axes = ["age", "ethnicity", "gender"]
    raters = whole[["rater_id", *axes]].drop_duplicates().iloc[::-1]
    joined = prepare(read_votes(whole.drop(columns=axes), raters=raters), Spec(by=axes))
    assert rows(joined, *axes) == rows(prepare(read_votes(whole), Spec(by=axes)), *axes)
