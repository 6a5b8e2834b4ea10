"""What a selector knows: the sum of its events. Applying one only counts."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from humaine.errors import InputError
from humaine.pairing import lottery
from humaine.pairing.events import (
    SIGNS,
    Added,
    Assigned,
    AssignmentId,
    Cancelled,
    Event,
    Focused,
    Guided,
    Paused,
    Resumed,
    Voted,
)
from humaine.pairing.guide import JudgePrior
from humaine.pairing.pair_sd import PairVariance
from humaine.pairing.posterior import Belief, Posterior
from humaine.pairing.settings import PairSettings
from humaine.pairing.tally import Pair, Tally
from humaine.pairing.tournament import Tournament

if TYPE_CHECKING:
    from humaine.api import Fit

_NO_PAIRS = np.zeros(0, np.int64)


class State:
    """Counts, ratings and assignments after some events. Items are numbered as they came."""

    def __init__(self, items: Iterable[str], settings: PairSettings) -> None:
        self.settings = settings
        self.log: list[Event] = []
        self.items = list(items)
        self.numbers = {item: number for number, item in enumerate(self.items)}
        self.active = np.ones(len(self.items), bool)
        self._paused = 0
        self.everyone = Tally(len(self.items))
        self.groups: dict[str, Tally] = {}
        self.tournaments: dict[str | None, Tournament] = {None: Tournament.empty(len(self.items))}
        self.assigned: dict[AssignmentId, Assigned] = {}
        self.answers: dict[tuple[AssignmentId, str | None], Voted] = {}
        self.in_progress: dict[AssignmentId, Assigned] = {}
        self._by_pair: defaultdict[Pair, dict[AssignmentId, Assigned]] = defaultdict(dict)
        self.shown: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        # For each vote that counts: its two items, count, rater and prompt. -1 stands for no name.
        self.ballots = array("q")
        self._clusters: dict[str | None, int] = {None: -1}
        self.focus: tuple[str, ...] = ()
        self.judges: dict[str, Guided] = {}
        self.next_id = 1
        self.fit: Fit | None = None  # The fit that `settled` last made, until the next vote.
        self._rated = settings.policy == "trueskill"
        self._joined = np.zeros(0, int)  # Set once votes link all items, which stays so.
        self._guide: JudgePrior | None = None
        self._pair_variance = PairVariance(settings)
        self._posterior: Posterior | None = None

    def apply(self, event: Event) -> None:
        """Take in an event. None is refused: workers race, and a stored log must always replay."""
        match event:
            case Voted():
                event = self._completed(event)
                self._vote(event)
            case Assigned():
                self._assign(event)
            case Cancelled(assignment):
                self._close(assignment)
            case Added(item):
                self._number(item)
            case Paused(item) | Resumed(item):
                number = self._number(item)
                self.active[number] = isinstance(event, Resumed)
                self._paused = int(np.count_nonzero(~self.active))
            case Focused(items):
                self.focus = tuple(self.items[self._number(item)] for item in items)
            case Guided(judge):
                self.judges[judge] = event
                self._guide = self._posterior = None
            case _:
                raise TypeError(f"{event!r} is not an event of a pair selector")
        self.log.append(event)

    def need_two_items(self) -> None:
        if len(self.items) - self._paused < 2:
            raise InputError("Fewer than two items are active. Resume or add an item.")

    def parts(self) -> np.ndarray:
        """A label for each item's connected component, counting pairs in progress."""
        n_items = len(self.items)
        if len(self._joined) == n_items:
            return self._joined
        counts = self.everyone.counts()
        if counts.total and not lottery.parts(n_items, counts.pairs, counts.votes).any():
            self._joined = np.zeros(n_items, np.int64)
        return lottery.parts(n_items, counts.pairs, counts.planned)

    def seen(self, rater: str | None) -> np.ndarray:
        """The pairs that a rater was shown, end to end."""
        if rater is None or rater not in self.shown:
            return _NO_PAIRS
        return np.array(self.shown[rater], np.int64)

    def focused(self) -> list[int]:
        """The items in focus that are active."""
        return [self.numbers[item] for item in self.focus if self.active[self.numbers[item]]]

    def belief(self, group: str | None, sketch: bool = False, in_progress: bool = True) -> Belief:
        """About a group, or everyone. Only the belief about everyone can be sketched.

        Without `in_progress`, the pairs in progress are left out.
        """
        if self._guide is None and self.judges:
            slope_sd = self.settings.priors.effect_sd
            self._guide = JudgePrior.of(self.judges.values(), self.items, slope_sd)
        if self._posterior is None:
            self._posterior = Posterior(self.settings, self.pair_variance(), self._guide)
        everyone = self.everyone.counts()
        if not in_progress:
            everyone = everyone.with_none_waiting()
        if group is not None:
            return self._posterior.group_belief(everyone, group, self.tally(group).counts())
        return self._posterior.sketch(everyone) if sketch else self._posterior.belief(everyone)

    def pair_variance(self) -> float:
        """The σ² of the pair term. With too many items, the model has none."""
        return self._pair_variance.value(self.everyone)

    def tally(self, group: str | None) -> Tally:
        if group is None:
            return self.everyone
        return self.groups.get(group) or Tally(len(self.items))

    def tournament(self, group: str | None) -> Tournament:
        return self.tournaments.get(group) or self.tournaments[None].offshoot()

    def oldest_waiting(
        self, a: str, b: str, rater: str | None, dimension: str | None
    ) -> Assigned | None:
        """The assignment in progress that a vote on `dimension` would answer."""
        waiting = self._by_pair[self._pair(a, b)].values()
        open_to = [event for event in waiting if (event.id, dimension) not in self.answers]
        own = [event for event in open_to if event.rater == rater]
        either_unnamed = [event for event in open_to if None in (event.rater, rater)]
        return next(iter(own or either_unnamed), None)

    def _pair(self, a: str, b: str) -> Pair:
        i = self._number(a)
        j = self._number(b)
        return (i, j) if i < j else (j, i)

    def _number(self, item: str) -> int:
        if item not in self.numbers:
            self.numbers[item] = len(self.items)
            self.items.append(item)
            self.active = np.append(self.active, True)
            self._guide = self._posterior = None
            for tally in (self.everyone, *self.groups.values()):
                tally.grow()
            for tournament in self.tournaments.values():
                tournament.grow()
        return self.numbers[item]

    def _assign(self, event: Assigned) -> None:
        if event.id in self.assigned:
            return
        pair = self._pair(event.a, event.b)
        self.assigned[event.id] = self.in_progress[event.id] = event
        self._by_pair[pair][event.id] = event
        if isinstance(event.id, int):
            self.next_id = max(self.next_id, event.id + 1)
        if event.rater is not None:
            self.shown[event.rater].extend(pair)
        self._expect(pair, event.groups, 1)

    def _close(self, assignment: AssignmentId) -> None:
        if event := self.in_progress.pop(assignment, None):
            pair = self._pair(event.a, event.b)
            del self._by_pair[pair][assignment]
            self._expect(pair, event.groups, -1)

    def _expect(self, pair: Pair, groups: tuple[str, ...], change: int) -> None:
        for tally in self._tallies(groups):
            tally.expect(pair, change)
        if self._rated:
            in_progress = self._recruited(groups).in_progress
            in_progress[pair[0]] += change
            in_progress[pair[1]] += change

    def _completed(self, vote: Voted) -> Voted:
        """The vote with its assignment's rater and groups, so that erasing the rater finds it."""
        if vote.dimension == self.settings.dimension:
            vote = replace(vote, dimension=None)
        assigned = None if vote.assignment is None else self.assigned.get(vote.assignment)
        if assigned is None:
            return vote
        rater = vote.rater or assigned.rater
        groups = vote.groups or assigned.groups
        if (rater, groups) == (vote.rater, vote.groups):
            return vote
        return replace(vote, rater=rater, groups=groups)

    def _vote(self, vote: Voted) -> None:
        pair = self._pair(vote.a, vote.b)
        if vote.assignment is not None:
            if (vote.assignment, vote.dimension) in self.answers:
                return
            self.answers[vote.assignment, vote.dimension] = vote
        if vote.rater is not None:
            seen = self.shown[vote.rater]  # Makes the rater known, so that they can be erased.
            if vote.dimension is None and vote.assignment not in self.assigned:
                seen.extend(pair)
        if vote.dimension is None:
            self._count(vote, pair)

    def _count(self, vote: Voted, pair: Pair) -> None:
        """Take in a vote on the dimension that drives selection."""
        if vote.assignment is not None:
            self._close(vote.assignment)
        self._pair_variance.before_vote(self.everyone, was_assigned=vote.assignment is not None)
        sign = SIGNS[vote.outcome] * (1 if self.numbers[vote.a] == pair[0] else -1)
        for tally in self._tallies(vote.groups):
            tally.count(pair, sign, vote.count)
        rater = self._clusters.setdefault(vote.rater, len(self._clusters))
        prompt = self._clusters.setdefault(vote.prompt, len(self._clusters))
        self.ballots.extend((*pair, vote.count, rater, prompt))
        self._posterior = None
        self.fit = None
        if self._rated:
            tournament = self._recruited(vote.groups)
            tie_rate = self._tie_rate()
            for _ in range(vote.count):
                tournament.rate(pair, sign, tie_rate)

    def _tie_rate(self) -> float:
        if self.settings.tie_rate is not None:
            return self.settings.tie_rate
        # The study's own rate so far, starting from TrueSkill's usual one in ten.
        return (self.everyone.ties + 1) / (self.everyone.total + 10)

    def _tallies(self, groups: tuple[str, ...]) -> list[Tally]:
        tallies = [self.everyone]
        for group in dict.fromkeys(groups) if groups else ():
            if group not in self.groups:
                self.groups[group] = self.tally(group)
            tallies.append(self.groups[group])
        return tallies

    def _recruited(self, groups: tuple[str, ...]) -> Tournament:
        group = groups[0] if groups else None
        if group not in self.tournaments:
            self.tournaments[group] = self.tournament(group)
        return self.tournaments[group]
