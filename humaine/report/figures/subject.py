"""What a figure is of: one dimension of a fit, for one population."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral

import pandas as pd

from humaine.api import Fit
from humaine.api.describe import counted
from humaine.api.view import PopulationLike, find_scope, pick
from humaine.errors import InputError, listing
from humaine.model import ALL
from humaine.ranking import Scope
from humaine.report.boards import Boards, boards
from humaine.report.figures.sheet import Key, Words
from humaine.report.groups import Family, scope_name
from humaine.report.predictions import MARK, marks_note, predicted
from humaine.report.text import label
from humaine.report.withholding import Withholding, withheld_whole, withholding

Items = Sequence[str] | None
Labels = Mapping[str, str] | None


@dataclass(frozen=True)
class Subject:
    """One dimension of a fit, for its default population, and how the user wants it worded."""

    fit: Fit
    dimension: str
    title: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    notes: bool = True

    @classmethod
    def of(
        cls,
        fit: Fit,
        population: PopulationLike,
        dimension: str | None,
        title: str | None = None,
        labels: Labels = None,
        notes: bool = True,
    ) -> "Subject":
        """From the keywords of `plot_scores`."""
        name = fit.dimensions[0] if dimension is None else dimension
        if not isinstance(labels, Mapping | pd.Series | None):
            raise InputError('labels maps names to new ones, as in labels={"gpt-4-0613": "GPT-4"}.')
        renamed = {} if labels is None else {str(old): str(new) for old, new in labels.items()}
        name = pick(name, fit.dimensions, "dimension")
        subject = cls(fit.for_population(population), name, title, renamed, notes)
        # A population with few of the raters is a small group under another name.
        rules = subject.withholding
        if Scope() in rules.small and Scope() in rules.uncounted:
            raise InputError(withheld_whole(subject.fit))
        return subject

    @property
    def boards(self) -> Boards:
        return boards(self.fit, self.dimension)

    @property
    def withholding(self) -> Withholding:
        return withholding(self.fit, self.dimension)

    def scope(self, group: Mapping[str, str] | None) -> Scope:
        """The scope that `group` names, unless it is withheld."""
        standings = self.fit.standings(self.dimension)
        scope = standings.strata.scopes[find_scope(standings, group)]
        if not self.withholding.within:
            scope = scope._replace(within=ALL)
        if scope != Scope() and scope in self.withholding.small:
            raise InputError(
                f"{scope_name(scope)} has under {self.fit.spec.min_group_size} raters, so figures "
                "withhold it. To draw it, lower min_group_size in the spec."
            )
        return scope

    def family(self, by: str, within: str | None) -> Family:
        """The groups of the axis `by` that may be shown, inside one value of `within` or all."""
        spec = self.fit.spec
        axis = pick(by, spec.cell_columns, "axis")
        if within is not None and spec.within in (None, axis):
            raise InputError(
                f"The groups of {axis!r} are not formed within anything. Drop `within`."
            )
        parent = self.scope(None if within is None else {str(spec.within): within})
        for family in self.withholding.families:
            if (family.axis, family.parent) == (axis, parent):
                return family
        if axis == spec.within and not self.withholding.within:
            raise InputError(f"The population has only one {axis}, so there are none to compare.")
        raise InputError(
            f"No group of {axis!r} has {spec.min_group_size} raters, so figures withhold them all. "
            "To draw them, lower min_group_size in the spec."
        )

    def largest(self, scopes: Sequence[Scope], most: int) -> list[Scope]:
        """The `most` scopes with the most raters, in the order given."""
        raters = self.withholding.raters
        kept = sorted(scopes, key=lambda scope: -raters[scope])[:most]
        return [scope for scope in scopes if scope in kept]

    def rows(self, items: Items, top: int, scope: Scope | None = None) -> pd.DataFrame:
        """The leaderboard's rows for the `items` named, or else for the `top` ones. Best first."""
        board = self.boards.frame(scope or Scope())
        return board[board["item"].isin(self.ranked(board["item"], items, top))]

    def ranked(self, ranking: Iterable[str], items: Items, top: int) -> list[str]:
        """`chosen`, with a refusal that says why if an item is absent in this period."""
        if items is not None and self.fit.spec.period:
            absent = self.fit.absent(dimension=self.dimension)["item"]
            if len(named := absent[absent.isin([items] if isinstance(items, str) else items)]):
                raise InputError(
                    f"{listing(named)} cannot be ranked in {self.fit.facts(self.dimension).period}"
                    ", for want of votes near then. Use fit.for_period(...), or plot_history."
                )
        return chosen(ranking, items, top)

    def name(self, text: str) -> str:
        """What the user calls an item, a group, an axis or a dimension."""
        return self.labels.get(text, text)

    def names(self, items: Iterable[str]) -> list[str]:
        """What the user calls these items, with the mark of a prediction."""
        unvoted = predicted(self.fit, self.dimension)
        return [self.name(item) + MARK * (item in unvoted) for item in items]

    def scope_name(self, scope: Scope) -> str:
        """Such as ``age 55+ in US``, in the user's words."""
        return self.name(scope_name(self._renamed(scope)))

    def group_rows(self, scopes: Sequence[Scope]) -> tuple[list[str], list[int]]:
        """Names for a row each, with a heading over each axis's groups; and the headings' rows."""
        names: list[str] = []
        headings: list[int] = []
        last = ""
        for scope in map(self._renamed, scopes):
            if scope.axis == ALL:
                names.append(self.name(scope_name(scope)))
                continue
            family = Family(scope.axis, scope.parent, ()).name
            if family != last:
                headings.append(len(names))
                names.append(family)
            names.append(scope.group)
            last = family
        return names, headings

    def _renamed(self, scope: Scope) -> Scope:
        return Scope(*(part if part == ALL else self.name(part) for part in scope))

    def marks_note(self, items: Iterable[str]) -> str:
        """A sentence, if any of these items is a prediction."""
        return marks_note(self.fit, self.dimension, items)

    def items_note(self, items: Collection[str]) -> str:
        """What a figure has to say of the items that it shows."""
        return f"{share_note(items, self.boards.items)} {self.marks_note(items)}".strip()

    def withheld_note(self) -> str:
        """A sentence, if any group is withheld."""
        if not self.withholding.small - {Scope()}:
            return ""
        return f"Groups of under {counted(self.fit.spec.min_group_size, 'rater')} are withheld."

    def words(
        self,
        title: str,
        *notes: str,
        scope: Scope | None = None,
        key: Key = (),
        every_dimension: bool = False,
        every_period: bool = False,
    ) -> Words:
        """The words of a figure, with a line that says what it is of."""
        if not self.notes:
            return Words(self.title or "", key=key)
        fit = self.fit
        whom = f"population {fit.view().name}" if fit.population else "the raters as they came"
        context = [
            "" if every_dimension or fit.dimensions == ("overall",) else self.name(self.dimension),
            "" if every_period else fit.facts(self.dimension).period,
            "" if scope in (None, Scope()) else self.scope_name(scope or Scope()),
            whom,
        ]
        line = " · ".join(label(part, 60) for part in context if part)
        title = title if self.title is None else self.title
        return Words(title, line, fit.provenance.simulated, " ".join(filter(None, notes)), key)


def chosen(ranking: Iterable[str], items: Items, top: int) -> list[str]:
    """The `items` named, as the fit spells them, or else the first `top` of the `ranking`."""
    ranking = list(ranking)
    if items is None:
        if not isinstance(top, Integral) or top < 2:
            raise InputError(f"top must be a whole number from 2, not {top!r}.")
        return ranking[:top]
    named = [items] if isinstance(items, str) else list(items)
    if not named:
        raise InputError("Name at least one item, or leave `items` out for the best.")
    known = set(ranking)
    return list(dict.fromkeys(x if x in known else pick(x, ranking, "item") for x in named))


def share_note(shown: Collection[str], every: Collection[str]) -> str:
    """A sentence, if a figure leaves items out."""
    return f"It shows {len(shown):,} of the {len(every):,} items." * (len(shown) < len(every))
