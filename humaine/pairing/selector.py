"""The selector that users hold: it turns their calls into events."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from operator import index
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from humaine.errors import InputError, listing
from humaine.pairing import events as ev
from humaine.pairing import lottery, storage
from humaine.pairing.checking import Mistakes, is_new, outcome_and_grade
from humaine.pairing.names import Groups, axis_names, group_names, id_text, item_name, item_names
from humaine.pairing.policies import lottery_for
from humaine.pairing.settings import PairSettings, Policy, check_size
from humaine.pairing.settled import Question, Settled, question_asked, settled
from humaine.pairing.state import State
from humaine.spec import SpecLike, as_spec

if TYPE_CHECKING:
    import pandas as pd

    from humaine.api import Fit
    from humaine.votes import Votes


class PairSelector:
    """Chooses the pairs to show, learning from each vote.

    Its state follows from its ordered log of events, so that several workers can share it through
    `propose` and `apply`. It is not thread-safe: threads need a lock around it.

    Parameters
    ----------
    items
        2 to 5,000 distinct names, or up to 1,000 if raters are in groups, which may be 200.
    policy
        ``"ranking"`` for the fewest misordered pairs, ``"best"`` to find the best item,
        ``"trueskill"`` for the most uncertain match in the rater's group, or ``"uniform"``.
        TrueSkill's ratings are those of the `trueskill` package, in one tournament for each group
        of recruitment. A match is valued at its quality times the variance of its gap, since
        quality alone would never show a new item.
    seed
        The same seed and the same calls give the same pairs.
    judges
        Verdicts for `guide`.
    dimension
        The dimension that drives selection. Votes on others are only logged.
    exploration
        The share of choices that ignore the policy's aim. Of those, 15% are spread evenly, so that
        every pair keeps a chance. The rest have distant items meet: if only neighbours do, the fit
        overstates the spread of skills.
    tie_rate
        TrueSkill's draw rate, taken to the nearest percent. By default, the rate so far.
    group_sd
        How far a group's skills are expected to lie from those of all raters, under ``"ranking"``
        and ``"best"``. At 0, all groups share one ranking.
    priors
        As in a `Spec`: those of the skills and of log ν apply. With a guide, the spread of skills
        is always learnt.
    margin
        For `settled`: the gap in skill under which the order of two items does not matter. The
        default, 0.1, is a preference of 55 to 45. Half of it takes up to four times the votes.

    Examples
    --------
    >>> selector = PairSelector(["alder", "birch", "cedar"], seed=1)
    >>> a, b = selector.next_pair(rater="r1", groups={"age": "55+"})
    >>> selector.record(a, b, "tie", rater="r1")
    """

    def __init__(
        self,
        items: Iterable[str],
        policy: Policy = "ranking",
        seed: int = 0,
        *,
        judges: Any = None,
        **settings: Any,
    ) -> None:
        self.settings = PairSettings.parse({"policy": policy, "seed": seed, **settings})
        self._first_items = item_names(items)
        self._state = State(self._first_items, self.settings)
        self._mistakes = Mistakes()
        if judges is not None:
            self.guide(judges)

    def __repr__(self) -> str:
        return (
            f"<PairSelector {self.settings.policy}: {len(self.items):,} items, "
            f"{self._state.everyone.total:,} votes, {len(self.in_progress()):,} in progress>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return self._replay, (self._first_items, self.settings, self.events)

    @property
    def items(self) -> tuple[str, ...]:
        """All items, in the order they came."""
        return tuple(self._state.items)

    @property
    def active(self) -> tuple[str, ...]:
        """The items that are not paused."""
        return tuple(compress(self._state.items, self._state.active))

    @property
    def events(self) -> tuple[ev.Event, ...]:
        """The log. Applied to a selector made like this one, it gives this one's state."""
        return tuple(self._state.log)

    def next_pair(self, rater: object = None, groups: Groups = None) -> tuple[str, str]:
        """The two items of `assign`."""
        assignment = self.assign(rater, groups)
        return assignment.a, assignment.b

    def assign(
        self, rater: object = None, groups: Groups = None, id: ev.AssignmentId | None = None
    ) -> ev.Assignment:
        """Choose a pair. It counts as in progress until it is recorded or cancelled.

        Parameters
        ----------
        rater
            Who will see it. They get no pair twice while another remains.
        groups
            Their group, their groups, or a mapping from axis to group. The pair is chosen for the
            first, the one they were recruited in. Their vote will count in all. Empty values are
            left out.
        id
            A unique id of your own. Asking with it again gives the same assignment.
        """
        event = None if id is None else self._state.assigned.get(_plain_id(id))
        if event is None:
            event = self.propose(rater, groups, id)
            self._state.apply(event)
        elif event.rater != id_text(rater):
            raise InputError(f"Assignment {id!r} is another rater's. Give each its own id.")
        return event.assignment

    def propose(
        self, rater: object = None, groups: Groups = None, id: ev.AssignmentId | None = None
    ) -> ev.Assigned:
        """The event that `assign` would log. Nothing changes until it is given to `apply`."""
        state = self._state
        rater = id_text(rater)
        groups = self._groups(groups)
        id = state.next_id if id is None else _plain_id(id)
        choices = lottery_for(state, groups[0] if groups else None)
        uniform, swap = lottery.randomness(self.settings.seed, id, state.everyone.total)
        pair, chance = choices.draw(state.parts(), state.seen(rater), uniform)
        a = state.items[pair[swap]]
        b = state.items[pair[not swap]]
        return ev.Assigned(id, a, b, min(chance, 1.0), rater, groups)

    def batch(
        self,
        raters: Any,
        per_rater: int,
        by: str | Sequence[str] | None = None,
        spec: SpecLike = None,
    ) -> "pd.DataFrame":
        """Assign many raters' pairs at once, for a survey tool.

        Parameters
        ----------
        raters
            How many new raters, or a table or file with a column ``rater_id``.
        per_rater
            How many pairs each gets. A batch has up to 200,000.
        by
            The table's columns that hold raters' groups, the one they were recruited in first.
        spec
            The recodes and bands that turn those columns into groups.

        Returns
        -------
        DataFrame
            ``rater_id``, the groups, ``order, assignment, item_a, item_b, probability`` and an
            empty ``outcome``. With that filled in, it is a table of votes.
        """
        from humaine.pairing.batch import deal, roster

        listed = roster(raters, axis_names(by), self._state, as_spec(spec))
        return deal(self.assign, self._state, listed, per_rater)

    def record(
        self,
        a: str,
        b: str,
        outcome: ev.Outcome | int,
        rater: object = None,
        groups: Groups = None,
        dimension: str | None = None,
        assignment: ev.Assignment | ev.AssignmentId | None = None,
        prompt: object = None,
    ) -> None:
        """Record a vote.

        The same vote on an assignment counts once, and a different one is refused.

        Parameters
        ----------
        a, b
            The items, in the order in which they were shown.
        outcome
            ``"a"``, ``"b"``, ``"tie"`` or ``"both_bad"``; or a grade, such as one from −2 to 2, of
            which a positive one favours `a`. Selection takes "both bad" as a tie and a grade by its
            sign, and `votes` keeps them whole.
        rater, groups
            By default, those of the assignment.
        dimension
            By default, the one that drives selection.
        assignment
            What the vote answers. By default it is the oldest assignment in progress on this pair,
            and the rater's own if they are named. If there is none, the vote stands alone.
        prompt
            What the items were answering. Name the rater and the prompt if they can come again, so
            that `settled` and `humaine.fit` can allow for that.
        """
        a = self._known(a)
        b = self._known(b)
        if a == b:
            raise InputError(f"A vote needs two different items, and both are {a!r}.")
        outcome, grade = outcome_and_grade(outcome)
        rater = id_text(rater)
        dimension = None if dimension in (None, self.settings.dimension) else str(dimension)
        if assignment is None:
            assigned = self._state.oldest_waiting(a, b, rater, dimension)
        else:
            assigned = self._assigned(assignment)
        vote = ev.Voted(
            a,
            b,
            outcome,
            rater=rater,
            groups=self._groups(groups),
            dimension=dimension,
            assignment=None if assigned is None else assigned.id,
            prompt=id_text(prompt),
            grade=grade,
        )
        if assigned is None or is_new(vote, assigned, self._state):
            self._state.apply(vote)
            self._mistakes.watch(vote, self._state)

    def cancel(self, assignment: ev.Assignment | ev.AssignmentId) -> None:
        """Stop waiting for an assignment. A vote that still comes for it counts."""
        self.apply(ev.Cancelled(self._assigned(assignment).id))

    def add(self, item: str) -> None:
        """Add an item. It is in the very next pair, which joins it to the others."""
        if item_name(item) in self._state.numbers:
            raise InputError(f"{item!r} is an item already. To show a paused item, resume it.")
        check_size(len(self._state.items) + 1, len(self._state.groups))
        self.apply(ev.Added(str(item)))

    def pause(self, item: str) -> None:
        """Stop showing an item. Its votes, and those still to come, are kept."""
        self.apply(ev.Paused(self._known(item)))

    def resume(self, item: str) -> None:
        """Show a paused item again."""
        self.apply(ev.Resumed(self._known(item)))

    def focus(self, *items: str) -> None:
        """Aim pairs at the place of these items among the others, as for a newcomer.

        It holds under every policy, until the next call. With no items, the focus ends. Under
        ``"ranking"`` and ``"best"``, their neighbours get votes too once those are the less sure.
        """
        self.apply(ev.Focused(tuple(dict.fromkeys(map(self._known, items)))))

    def guide(self, judges: Any, spec: SpecLike = None) -> None:
        """Let judges' verdicts guide ``"ranking"`` or ``"best"``. They never count as votes.

        Each judge is fitted alone, with a position term. People's skills are then taken to be a
        slope times the judge's, plus a residual, and people's votes decide the size of both. So a
        poor judge has no say. The judges' skills are saved with the selector.

        Parameters
        ----------
        judges
            Paths or DataFrames in the format of votes, with a column ``judged_by``. A judge that
            was given before is replaced.
        spec
            How to read them.
        """
        from humaine.pairing.judges import guides, read_judges

        if (policy := self.settings.policy) not in ("ranking", "best"):
            raise InputError(
                f"A judge can guide the policies 'ranking' and 'best', not {policy!r}."
            )
        for event in guides(read_judges(judges, spec), self._state):
            self.apply(event)

    def votes(self, spec: SpecLike = None) -> "Votes":
        """What was recorded, on all dimensions, as `humaine.fit` takes it.

        Each axis of the raters' groups is a column. Groups that were given without an axis are in
        the column ``group``. `humaine.fit` and `humaine.read_votes` also take the file of `save`.

        Parameters
        ----------
        spec
            How to read the votes, such as ``{"both_bad": "drop"}``.

        Examples
        --------
        >>> fit = humaine.fit(selector.votes(), by="age")
        """
        from humaine.pairing.recorded import as_votes, recorded_rows

        return as_votes(recorded_rows(self._state.log, self.settings.dimension), as_spec(spec))

    def settled(
        self,
        question: Question | None = None,
        *items: str,
        fit: "Fit | Callable[[], Fit] | None" = None,
    ) -> Settled:
        """Whether the votes have answered a question. It may be asked after every vote.

        An answer is wrong if it puts an item ahead of one that is better by more than `margin`.
        At most about 5% of studies that stop when told to will have a wrong one.

        Only the leaderboard of `humaine.fit` on `votes` can settle a question, and that takes as
        long as a fit. While the selector's own quick posterior is in doubt, no fit is made.

        Parameters
        ----------
        question
            ``"best"``, ``"ranking"``, or ``"place"`` for that of `items` among the others. By
            default, what the selector is aiming at.
        *items
            By default, those in focus.
        fit
            Your own fit of these votes, to ask in place of the default one. Give it if you report
            a leaderboard for a population, or under other settings. If you give a function that
            makes the fit, it is called only when the quick posterior is no longer in doubt.

        Examples
        --------
        >>> print(PairSelector(["alder", "birch"]).settled("place", "birch"))
        The place of birch is not settled. Most in doubt: alder against birch.
        """
        numbers = [self._state.numbers[self._known(item)] for item in items]
        question, placed = question_asked(self._state, question, numbers)
        return settled(self._state, question, placed, fit)

    def erase(self, rater: object) -> None:
        """Remove a rater's assignments and votes from the log, as if they had never come."""
        self.apply(ev.Erased(str(rater)))

    def apply(self, event: ev.Event) -> None:
        """Take in the next event of a shared log. Events that lost a race do no harm."""
        if not isinstance(event, ev.Erased):
            self._state.apply(event)
        elif event.rater in self._state.shown:
            kept = [old for old in self._state.log if getattr(old, "rater", None) != event.rater]
            self._state = self._replay(self._first_items, self.settings, kept)._state

    def start_from(self, votes: Any, by: str | Sequence[str] | None = None) -> None:
        """Learn from earlier votes, given as anything that `humaine.read_votes` takes or returns.

        `by` names the columns that hold raters' groups, the one they were recruited in first.
        Items that the selector lacks are added paused: their votes still link the others.
        Verdicts among them, marked by ``judged_by``, go to `guide`. Weights are not used.
        """
        from humaine.pairing.earlier import earlier_events

        for event in earlier_events(votes, axis_names(by), self._state):
            self.apply(event)

    def in_progress(self, rater: object = None) -> list[ev.Assignment]:
        """Assignments that are neither recorded nor cancelled, oldest first: all, or a rater's."""
        waiting = self._state.in_progress.values()
        return [event.assignment for event in waiting if id_text(rater) in (None, event.rater)]

    def chances(self, rater: object = None, groups: Groups = None) -> "pd.DataFrame":
        """The chance that each pair is this rater's next, as a symmetric table of the items."""
        from humaine.pairing.tables import chances

        return chances(self._state, id_text(rater), next(iter(self._groups(groups)), None))

    def ratings(self, group: Groups = None) -> "pd.DataFrame":
        """What the selector believes, best first: ``item, mean, sd, votes, active``.

        These are TrueSkill ratings under that policy, and else skills in the order of the scores.
        They take votes as independent and serve selection only: report the results of
        `humaine.fit`. The sds of a large group are rough, as are all sds past 1,000 items.
        """
        from humaine.pairing.tables import ratings

        return ratings(self._state, next(iter(group_names(group)), None))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the items, settings and log as JSON Lines."""
        storage.write_log(path, self._first_items, self.settings, self._state.log)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """A saved selector, which goes on exactly as the original would have."""
        return cls._replay(*storage.read_log(path))

    @classmethod
    def _replay(cls, items: Iterable[str], settings: PairSettings, log: Iterable[ev.Event]) -> Self:
        selector = cls(items, **settings.model_dump())
        for event in log:
            selector.apply(event)
        return selector

    def _known(self, item: str) -> str:
        if item not in self._state.numbers:
            raise InputError(
                f"{item!r} is not among the items {listing(self.items)}. Add it first."
            )
        return str(item)

    def _groups(self, groups: Groups) -> tuple[str, ...]:
        names = group_names(groups)
        if names:
            check_size(len(self._state.items), len(self._state.groups.keys() | names))
        return names

    def _assigned(self, assignment: ev.Assignment | ev.AssignmentId) -> ev.Assigned:
        id = assignment.id if isinstance(assignment, ev.Assignment) else _plain_id(assignment)
        if id not in self._state.assigned:
            raise InputError(f"This selector made no assignment with the id {id!r}.")
        return self._state.assigned[id]


def _plain_id(id: Any) -> ev.AssignmentId:
    """The id as the log will give it back: a Python integer, or else text, as for a UUID."""
    return index(id) if hasattr(id, "__index__") else str(id)
