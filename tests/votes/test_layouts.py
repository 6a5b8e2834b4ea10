"""Two scores, matrices, half wins, names in several columns, nested fields and style control."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from humaine import HumaineWarning, InputError, read_votes
from humaine.spec import Spec
from humaine.votes import prepare, read_needed
from tests.studies import written
from tests.votes.views import HEAD, column, ledger, rows, tally, with_columns

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "header",
    [
        "home_team,away_team,home_score,away_score",
        "Home,Away,Home Goals,Away Goals",
        "item_a,item_b,score_a,score_b",
        "player1,player2,points1,points2",
    ],
)
def test_the_higher_of_two_scores_wins(read, header):
    votes = read(f"{header}\nx,y,10,9\nx,y,0,0\nx,y,-1,0.5\nx,y,,\n", by="none")
    assert (column(votes, "outcome"), votes.sided) == (["a", "tie", "b"], True)
    assert ledger(votes) == {"the outcome is empty": 1}


def test_beside_an_outcome_scores_and_teams_are_ordinary_columns(read):
    votes = read(f"{HEAD},score_a,score_b,team_a,team_b\nx,y,b,3,1,p,q\n", covariates="score")
    assert rows(prepare(votes, Spec()), "score") == [("x", "y", "b", 0.5)]


def test_scores_that_the_spec_names_win_over_a_result_that_it_does_not(read):
    columns = {"score_a": "mine", "score_b": "theirs"}
    text = "item_a,item_b,mine,theirs,result\nx,y,4,2,1.0\nx,y,1,1,0.5\n"
    assert column(read(text, columns=columns), "outcome") == ["a", "tie"]


def test_a_stands_for_away_beside_h(read):
    assert column(read("home,away,result\nx,y,H\nx,y,D\nx,y,A\n"), "outcome") == ["a", "tie", "b"]


def test_winners_that_are_codes_or_names(read):
    text = "item_1,item_2,winner\n1,2,1\n2,1,1\n1,2,2\n"
    with pytest.raises(InputError, match=r"row 3.*winner_is"):
        read(text)
    with pytest.raises(InputError, match="could be a side"):
        read("left,right,winner\n1,0,1\n0,1,0\n")
    assert column(read(text, winner_is="side"), "outcome") == ["a", "a", "b"]
    assert column(read(text, winner_is="name"), "outcome") == ["a", "b", "b"]
    assert column(read(f"{text}3,1,3\n"), "outcome") == ["a", "b", "b", "a"]


MATRIX = {("x", "y", "a"): 7, ("y", "x", "a"): 2, ("x", "y", "tie"): 1, ("z", "x", "a"): 1}


@pytest.mark.parametrize(
    "text",
    [
        ",x,y,z\nx,,7.5,0\ny,2.5,,0\nz,1,0,\n",
        "Wins\n\nwinner;Z;X;Y\nx;;-;7,5\ny;NA;2,5;X\nz;0;1;\n",
        ",item,x,y,z\n1,x,0.5,7.5,0\n2,y,2.5,0.5,0\n3,z,1,0,0.5\n",
    ],
)
def test_a_matrix_is_row_over_column(read, text):
    for votes in (read(text), read(text, by="none")):
        assert (tally(votes), votes.sided) == (MATRIX, False)
        assert prepare(votes, Spec()).warnings == ()


@given(
    st.lists(st.integers(0, 3), min_size=9, max_size=9),
    st.lists(st.integers(0, 3), min_size=9, max_size=9),
)
def test_half_wins_keep_each_items_points(wins, ties):
    ties = np.triu(np.reshape(ties, (3, 3)), 1)
    points = (np.reshape(wins, (3, 3)) + 1 + (ties + ties.T) / 2) * (1 - np.eye(3))
    found = np.zeros((3, 3))
    for (a, b, outcome), count in tally(read_votes(pd.DataFrame(points))).items():
        found[int(a), int(b)] += count if outcome == "a" else count / 2
        found[int(b), int(a)] += 0 if outcome == "a" else count / 2
    assert found.tolist() == points.tolist()


def test_winners_that_name_columns_make_no_matrix(read):
    votes = read("rater,winner,left,right\nr,left,x,y\ns,right,x,y\n")
    assert column(votes, "rater_id") == ["r", "s"]


def test_half_wins_in_a_table_of_counts(read):
    votes = read("item_a,item_b,wins_a,wins_b\nx,y,2.5,0.5\n")
    assert (tally(votes), ledger(votes)) == (
        {("x", "y", "a"): 2, ("x", "y", "tie"): 1},
        {"two half wins": 1},
    )


def test_the_margins_of_a_matrix_are_no_item():
    table = pd.crosstab(pd.Series([*"xxy"]), pd.Series([*"yyx"]), margins=True)
    with pytest.warns(HumaineWarning, match="'All' is taken as a total"):
        assert tally(read_votes(table)) == {("x", "y", "a"): 2, ("y", "x", "a"): 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",x,y,z\nx,,1,1\ny,1,,1\nZed,1,1,\n", "'Zed', 'z' does not head"),
        (",x,y\nx,,0.7\ny,0.3,\n", "row 2.*not a count"),
        ("p,q,r\n1,2,3\n", "two scores.*counts of wins.*losers.*matrix.*rankings"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_an_item_named_by_several_columns(read):
    columns = {f"item_{side}": [f"codec_{side}", f"level_{side}"] for side in "ab"}
    votes = read(
        "codec_a,level_a,codec_b,level_b,outcome\nw,1,w,2,a\nraw,,w,1,b\n", columns=columns
    )
    assert rows(votes) == [("w / 1", "w / 2", "a"), ("raw", "w / 1", "b")]
    assert prepare(votes, Spec()).warnings == ()


def arena(size=40):
    rng = np.random.default_rng(0)
    counts = {
        name: rng.integers(0, 9, (2, size)) for name in ("tokens", "h1", "h2", "list", "bold")
    }
    metadata = [{"tag": {"v0.1": i % 2}} for i in range(size)]
    for i, own in enumerate(metadata):
        for j, side in enumerate("ab"):
            n = {name: int(values[j, i]) for name, values in counts.items()}
            own[f"sum_assistant_{side}_tokens"] = n["tokens"]
            own[f"header_count_{side}"] = {"h1": n["h1"], "h2": n["h2"]}
            own[f"list_count_{side}"] = {"ordered": n["list"], "unordered": 0}
            own[f"bold_count_{side}"] = {"**": n["bold"], "__": 0}
    frame = pd.DataFrame(
        {"model_a": "x", "model_b": "y", "winner": "tie", "conv_metadata": metadata}
    )
    return frame, [counts["tokens"], counts["h1"] + counts["h2"], counts["list"], counts["bold"]]


@pytest.fixture(params=["frame", "jsonl", "parquet", "csv"])
def nested(request, tmp_path):
    frame, path = arena()[0], tmp_path / f"votes.{request.param}"
    frame.to_json(tmp_path / "votes.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "votes.parquet")
    frame.assign(conv_metadata=frame["conv_metadata"].map(json.dumps)).to_csv(
        tmp_path / "votes.csv"
    )
    return frame if request.param == "frame" else path


def test_a_nested_field_is_named_by_its_path(nested):
    name = "conv_metadata.tag.v0.1"
    for spec in (Spec(by=(name,)), Spec(by=("odd",), columns={"odd": name})):
        votes = prepare(read_needed(nested, spec), spec)
        assert (column(votes, *spec.by), votes.warnings) == (["0", "1"] * 20, ())


def test_style_control_is_lmarenas(nested):
    spec = Spec(style_control=True, covariates=())
    votes = prepare(read_needed(nested, spec), spec)
    assert votes.spec.covariates == ("style_length", "style_headers", "style_lists", "style_bold")
    for name, (a, b) in zip(votes.spec.covariates, arena()[1], strict=True):
        ratio = (a - b) / (a + b + 1)
        assert column(votes, name) == pytest.approx((ratio - ratio.mean()) / ratio.std())
    again = prepare(read_needed(nested, votes.spec), votes.spec)
    assert (again.spec.covariates, again.warnings) == (votes.spec.covariates, ())


def test_style_control_takes_what_there_is():
    frame = with_columns(sum_assistant_a_tokens=[9, 0, None], sum_assistant_b_tokens=[0, 9, 1])
    with pytest.warns(HumaineWarning, match="without 'style_headers'"):
        votes = read_votes(frame, style_control=True)
    assert (column(votes, "style_length"), sum(ledger(votes).values())) == ([1, -1], 1)
    with pytest.raises(InputError, match="needs LMArena's counts"):
        read_votes(written("x>y"), style_control=True)


@pytest.mark.parametrize("values", [[True, False], ["TRUE", "false"], ["yes", "No"], [1, 0]])
def test_true_and_false_are_covariates(values):
    votes = prepare(read_votes(with_columns(neutral=values)), Spec(covariates=("neutral",)))
    assert column(votes, "neutral") == [1, 0]


def test_the_largest_component_of_each_dimension():
    frame = written("a>b, b>c, y>z, a>b, y>z, y>z").assign(dimension=[*"pppqqq"], sex=[*"ffmfff"])
    with pytest.raises(InputError, match="largest_component=True"):
        prepare(read_votes(frame), Spec())
    with pytest.warns(HumaineWarning, match="items are left out") as caught:
        votes = prepare(read_votes(frame), Spec(by=("sex",), largest_component=True))
    assert ["".join(row) for row in rows(votes, "dimension")] == ["abap", "bcap", "yzaq", "yzaq"]
    assert [(e.rows, e.examples) for e in votes.ledger] == [(1, ("y", "z")), (1, ("a", "b"))]
    assert "'y', 'z'" in str(caught[0].message)
    assert votes.frame["sex"].cat.categories.tolist() == ["f"]


def test_linked_items_need_not_be_connected():
    with pytest.warns(HumaineWarning, match="disconnected"):
        assert len(prepare(read_votes(written("a>b, c>d")), Spec(), linked=True)) == 2


def test_a_matrix_whose_corner_says_that_the_rows_lost(save):
    games = pd.DataFrame({"winner": [*"xxxy"], "loser": [*"yyyx"]})
    turned = pd.crosstab(games["loser"], games["winner"])
    for source in (
        turned,
        save(turned.to_csv()),
        save("Loser \\ Winner,x,y\nx,,1\ny,3,\n", "2.csv"),
    ):
        with pytest.warns(UserWarning, match="read as the losers"):
            assert tally(read_votes(source)) == {("x", "y", "a"): 3, ("y", "x", "a"): 1}


def test_a_match_not_yet_played_is_left_out(read):
    votes = read("home,away,home_score,away_score\nx,y,1,0\ny,x,NA,NA\n")
    assert ledger(votes) == {"the outcome is empty": 1}
