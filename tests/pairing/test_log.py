"""State follows from the log: replay, saving, erasing, and workers that share it."""

import pickle
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from humaine import InputError, PairSelector
from humaine.pairing import Cancelled, Guided, Voted, decode_event, encode_event
from tests.pairing.voting import ITEMS, POLICIES, trained
from tests.release.stored import STORED

V1 = STORED / "selector.jsonl"
ACTS = ["assign", "assign", "a", "tie", "b", "other", "cancel", "add", "pause", "resume", "erase"]
ACTS += ["focus", "guide"]
STEPS = st.lists(st.tuples(st.sampled_from(ACTS), st.integers(0, 11)), min_size=10, max_size=50)


def act(selector, what, n):
    waiting = selector.in_progress()
    pair = waiting[n % len(waiting)] if waiting else None
    if what == "add":
        selector.add(f"new-{len(selector.items)}")
    elif what in ("pause", "resume"):
        getattr(selector, what)(ITEMS[n % 3])
    elif what == "focus":
        selector.focus(*ITEMS[: n % 3])
    elif what == "guide":
        selector.apply(Guided(f"j{n % 2}", {item: (ord(item) % 5, 0.1) for item in ITEMS[: n % 7]}))
    elif what == "erase":
        selector.erase(f"r{n % 4}")
    elif what == "assign" or pair is None:
        selector.assign(f"r{n % 4}", [None, "young", ["old", "north"]][n % 3])
    elif what == "cancel":
        selector.cancel(pair)
    elif what == "other":
        selector.record(pair.a, pair.b, "a", dimension="style", assignment=pair)
    else:
        selector.record(pair.a, pair.b, what, assignment=pair, prompt=n % 2 or None)


def future(selector):
    return [selector.assign("r1", group) for group in (None, "young", "old") for _ in range(2)]


@pytest.mark.parametrize("policy", POLICIES)
@given(steps=STEPS)
def test_replay_is_exact(policy, steps):
    selector, twin = (PairSelector(ITEMS, policy, seed=3) for _ in range(2))
    for step in steps:
        act(selector, *step)
    for event in selector.events:
        twin.apply(decode_event(encode_event(event)))
    assert twin.events == selector.events
    assert twin.in_progress() == selector.in_progress()
    assert future(twin) == future(selector)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_saved_or_pickled_selector_goes_on_as_the_original(policy, tmp_path):
    selector = trained(policy, 50, seed=5, exploration=0.3)
    selector.add('naïve, "quoted"\u2028\n')
    selector.assign("r1", {"age": "55+"})
    selector.save(tmp_path / "selector.jsonl")
    copies = PairSelector.load(tmp_path / "selector.jsonl"), pickle.loads(pickle.dumps(selector))
    assert future(copies[0]) == future(copies[1]) == future(selector)


def test_the_seed_decides_the_pairs():
    first, again, other = (trained("ranking", 30, seed).events for seed in (1, 1, 2))
    assert first == again != other
    assert future(PairSelector(ITEMS, seed=1)) != future(PairSelector(ITEMS, seed=2))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: text.rindex("{")], "whole copy"),
        (lambda text: text[:-9], "not a line"),
        (lambda text: text.replace('"version":1', '"version":4'), "Upgrade"),
        (lambda text: text.replace('"tie"', '"draw"'), "not an event"),
        (lambda text: text.partition("\n")[2], "lists no items"),
        (lambda text: "", "not a line"),
    ],
)
def test_a_spoiled_file_is_refused(spoil, message, tmp_path):
    (tmp_path / "spoiled").write_text(spoil(V1.read_text()))
    with pytest.raises(InputError, match=message):
        PairSelector.load(tmp_path / "spoiled")


def test_events_that_lost_a_race_do_no_harm():
    one, other = PairSelector(ITEMS), PairSelector(ITEMS)
    pair, rival = one.propose("r1", id="x"), other.propose("r2", id="x")
    votes = [Voted(pair.a, pair.b, outcome, assignment="x") for outcome in "ab"]
    for event in [pair, rival, *votes, Cancelled("x")]:
        one.apply(event)
    for event in [pair, votes[0]]:
        other.apply(event)
    assert one.ratings().equals(other.ratings())
    assert future(one) == future(other)


def test_an_erased_rater_leaves_no_trace(tmp_path):
    selector, clean = trained("ranking", 20), trained("ranking", 20)
    pair = selector.assign("leaver", "rare group")
    selector.record(pair.a, pair.b, "a")
    selector.record("a", "f", "b", rater="leaver", dimension="style")
    selector.erase("leaver")
    assert selector.events == clean.events
    assert future(selector) == future(clean)


def test_ids_and_dimensions_that_are_not_text_resume_and_replay(tmp_path):
    selector, link = PairSelector(ITEMS), UUID(int=7)
    pair = selector.assign("r1", id=link)
    assert selector.assign("r1", id=link) == pair
    selector.record(pair.a, pair.b, "a", dimension=2, assignment=link)
    selector.save(tmp_path / "log")
    assert PairSelector.load(tmp_path / "log").events == selector.events
    assert len(selector.events) == 2


@pytest.mark.parametrize(
    ("groups", "logged"),
    [
        (pd.Series({"age": "old", "party": np.nan, "side": pd.NA, "town": ""}), ("age: old",)),
        (set("dcba"), tuple("abcd")),
        (["nan", None], ("nan",)),
        (3, ("3",)),
    ],
)
def test_groups_are_logged_in_a_fixed_order_without_empty_cells(groups, logged):
    event = PairSelector(ITEMS).propose(np.nan, groups)
    assert (event.rater, event.groups) == (None, logged)
