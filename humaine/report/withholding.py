"""What is withheld of groups under ``min_group_size``, in the page, the figures and the tables."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from humaine.api import Fit
from humaine.api.methods.base import remembered
from humaine.errors import InputError, in_words
from humaine.model import ALL
from humaine.ranking import Scope
from humaine.report.groups import Family, divides, families, model_groups, scopes_of
from humaine.spec import Spec

_Raters = dict[Scope, int]

# The columns that count raters or votes, or are worked out from a group's own votes alone.
_COUNTED = (
    "votes", "raters", "observed", "effective_raters", "sample_share", "population_share",
    "unsampled_share", "empty_cell_share", "weighted_score", "weighted_se", "both_bad",
)  # fmt: skip
_SHARE_OF_RATERS = re.compile(r"(?<=those raters) \([^()]*%\)")
_EMPTY_GROUPS = re.compile(r"(?<=['\"]): .*(?=\. They are estimated)")


@dataclass(frozen=True, eq=False)
class Withholding:
    """One dimension's scopes, by what may be shown of them.

    Attributes
    ----------
    raters
        The number of raters in every scope, counting those with weight in the population.
    small
        The scopes with too few raters, which get no name, row or mark. The whole may be one.
        Groups with no raters give nobody away, and may be listed as empty.
    uncounted
        The scopes that get no counts or shares, so that no subtraction gives a small one's size.
    within
        The spec's `within` column, or None if the population has only one value of it.
    """

    raters: Mapping[Scope, int]
    small: frozenset[Scope]
    uncounted: frozenset[Scope]
    within: str | None

    @property
    def shown(self) -> list[Scope]:
        """The scopes that have a leaderboard, each listed once."""
        return [scope for scope in self._distinct if scope not in self.small]

    @property
    def _distinct(self) -> list[Scope]:
        """Inside the only value of `within`, each scope repeats one of the whole population."""
        return [scope for scope in self.raters if self.within or scope.within == ALL]

    @property
    def families(self) -> list[Family]:
        """The groups that are shown, by axis and parent."""
        return families(self.shown, self.within)

    @property
    def model_families(self) -> list[Family]:
        """The families of the model's own groups, without those pooled over `within`."""
        return [family for family in self.families if not family.pooled]

    def withheld_groups(self) -> dict[str, int]:
        """The number of the model's own groups that are withheld, on each axis that has any."""
        own = (family for family in families(self._distinct, self.within) if not family.pooled)
        return Counter(f.axis for f in own for scope in f.members if scope in self.small)

    def applied(self, table: pd.DataFrame, keep_empty: bool = False) -> pd.DataFrame:
        """A table without the small groups' rows, and with blanks for the counts withheld."""
        scopes = scopes_of(table) if "group" in table else [Scope()] * len(table)
        blank = pd.Series([scope in self.uncounted for scope in scopes], table.index, bool)
        if blank.any():
            counts = table.filter(_COUNTED)
            nullable = counts.astype(dict.fromkeys(counts.select_dtypes("integer"), "Int64"))
            table = table.assign(**nullable.mask(blank, axis=0))
        hidden = self.small & self.uncounted if keep_empty else self.small
        return table.loc[[scope not in hidden for scope in scopes]] if hidden else table


@remembered
def withholdings(fit: Fit) -> dict[str, Withholding]:
    """What to withhold on each dimension, for the fit's own population."""
    population = _raters(fit)
    sample = _sample_raters(fit, population)
    # The same people vote on every dimension, so a count withheld on one is withheld on all.
    uncounted = frozenset[Scope]().union(
        *(_uncounted_on(population[name], sample[name], fit.spec) for name in population)
    )
    return {
        name: Withholding(
            raters,
            small=_small(fit, name, raters),
            uncounted=uncounted.intersection(raters),
            within=fit.spec.within if divides(raters) else None,
        )
        for name, raters in population.items()
    }


def withholding(fit: Fit, dimension: str) -> Withholding:
    """What to withhold on one dimension."""
    return withholdings(fit)[dimension]


def _small(fit: Fit, dimension: str, raters: _Raters) -> frozenset[Scope]:
    small = {scope for scope, count in raters.items() if count < fit.spec.min_group_size}
    facts = fit.facts(dimension)
    if facts.raters is None and raters[Scope()] == facts.votes:
        small.discard(Scope())  # A few matches or anonymous votes are nobody's own ranking.
    return frozenset(small)


def shown_dimensions(fit: Fit) -> list[str]:
    """The dimensions on which the whole population has enough raters to be shown."""
    return [name for name, rules in withholdings(fit).items() if Scope() not in rules.small]


def withheld_whole(fit: Fit) -> str:
    """A sentence and its remedy, if the whole population is withheld on any dimension."""
    shown = shown_dimensions(fit)
    hidden = [name for name in fit.dimensions if name not in shown]
    if not hidden:
        return ""
    where = f" on {in_words(hidden)}" if shown else ""
    who = "took part" if fit.population is None else "belong to this population"
    return (
        f"The report and the figures withhold the leaderboard{where}. Under "
        f"{fit.spec.min_group_size} raters {who}, so it could give away their own preferences. "
        "If they do not mind, run humaine report with a lower --min-group-size, or lower "
        "min_group_size in the spec."
    )


def withhold(table: pd.DataFrame, fit: Fit) -> pd.DataFrame:
    """One of a fit's tables, as fit to publish as the report is.

    Groups of under ``min_group_size`` raters lose their rows, and so does a whole population that
    is as small. Counts that would give such a group's size by subtraction are left blank.

    Parameters
    ----------
    table
        From any method of `fit`, with its column ``dimension``.
    fit
        Its default population must be the table's: see `Fit.for_population`.
    """
    if "population" in table and set(table["population"]) - {fit.view().name}:
        raise InputError("The table is for another population. Pass fit.for_population(...).")
    if "axis" in table and "group" in table and set(table["axis"]) - {ALL, *fit.spec.cell_columns}:
        raise InputError(
            "Crossed groups cannot be withheld: with each axis's own table, those left would give "
            "the small ones away. Publish one axis at a time."
        )
    rules = withholdings(fit)
    dimensions = table.groupby("dimension", sort=False)
    parts = [_withheld(part, rules[str(name)]) for name, part in dimensions]
    return pd.concat(parts, ignore_index=True) if parts else table


def _withheld(table: pd.DataFrame, rules: Withholding) -> pd.DataFrame:
    if "other" not in table:
        return rules.applied(table, keep_empty="sample_share" in table)
    for side in ("group", "other"):  # A contrast is of two groups, or of two `within` values.
        scopes = scopes_of(table.assign(group=table[side]))
        own = (scope if scope in rules.raters else Scope(scope.group) for scope in scopes)
        table = table.loc[[scope not in rules.small for scope in own]]
    return table


def counted_groups(fit: Fit, dimension: str) -> pd.DataFrame:
    """`Fit.representation` of the whole and the model's groups, where sizes may be shown.

    Without rater ids, ``raters`` counts the votes.
    """
    rules = withholding(fit, dimension)
    table = rules.applied(fit.representation(dimension=dimension), keep_empty=True)
    table = table.dropna(subset="sample_share")
    return model_groups(table.assign(raters=table["raters"].fillna(table["votes"])), rules.within)


def _raters(fit: Fit, population: str | None = None) -> dict[str, _Raters]:
    """On each dimension, the raters in every scope. A vote with no rater id counts as one."""
    table = fit.representation(population=population)
    raters: dict[str, _Raters] = {}
    counts = table["raters"].fillna(table["votes"])
    for name, scope, count in zip(table["dimension"], scopes_of(table), counts, strict=True):
        raters.setdefault(name, {})[scope] = int(count)
    return raters


def _sample_raters(fit: Fit, population: Mapping[str, _Raters]) -> dict[str, _Raters]:
    """`_raters` of the sample. Matching it takes time, so that is skipped if nobody is outside."""
    for name, raters in population.items():
        everyone = fit.facts(name).raters or fit.facts(name).votes
        whole = (f for f in families(list(raters), fit.spec.within) if f.parent == Scope())
        if any(sum(raters[scope] for scope in family.members) != everyone for family in whole):
            return _raters(fit, "sample")
    return {name: {s: n for s, n in raters.items() if n} for name, raters in population.items()}


def _uncounted_on(raters: _Raters, sample: _Raters, spec: Spec) -> frozenset[Scope]:
    """The scopes that lose their counts, given the raters in the population and in the sample."""
    fewest = spec.min_group_size
    # The number of raters fitted is always given, so the whole's would give those outside it.
    outside = sample[Scope()] - raters[Scope()]
    left_out = any(0 < n < fewest for scope, n in sample.items() if not raters.get(scope))
    if raters[Scope()] < fewest <= sample[Scope()] or (left_out and outside < fewest):
        return frozenset(raters)
    return _uncounted(raters, fewest, spec.within)


def _uncounted(raters: Mapping[Scope, int], fewest: int, within: str | None) -> frozenset[Scope]:
    """Withhold the next smallest groups too, until what a parent lacks is never a small number.

    A group goes in every `within` value at once. Else its pooled count would give it back.
    """

    def name(scope: Scope) -> tuple[str, str]:
        return (ALL, scope.within) if scope.axis == ALL else (scope.axis, scope.group)

    hidden = {name(scope) for scope, n in raters.items() if 0 < n < fewest and scope != Scope()}
    sets = [sorted(f.members, key=raters.__getitem__) for f in families(list(raters), within)]
    while True:
        before = len(hidden)
        for members in sets:
            sizes = [raters[scope] for scope in members if name(scope) in hidden]
            spare = [scope for scope in members if name(scope) not in hidden and raters[scope]]
            if 0 < sum(sizes) < fewest and spare:
                hidden.add(name(spare[0]))
        if len(hidden) == before:
            return frozenset(s for s in raters if hidden & {name(s), (ALL, s.within)})


def discretion(fit: Fit) -> Callable[[str], str]:
    """A function that takes small groups' names and sizes out of a note, a warning or a check."""
    fewest = fit.spec.min_group_size
    population = _raters(fit)
    hidden = _hidden_names(_sample_raters(fit, population).values(), fit.spec)
    small_parent = any(
        scope.axis == ALL and 0 < count < fewest
        for raters in population.values()
        for scope, count in raters.items()
    )

    def discreet(text: str) -> str:
        if not hidden:
            return text
        if small_parent:
            text = _EMPTY_GROUPS.sub("", text)  # The groups left over would describe its raters.
        plain = _unnamed(text, hidden)
        return plain if plain == text else _SHARE_OF_RATERS.sub("", plain)

    return discreet


def _hidden_names(samples: Iterable[_Raters], spec: Spec) -> list[str]:
    """The ways in which sentences quote the groups that are too small, in the population or not."""
    hidden: set[str] = set()
    shown: set[str] = set()
    for raters in samples:
        for scope, count in raters.items():
            if scope.axis == ALL:
                parts = [str(spec.within), scope.within]
            elif scope.within == ALL:
                parts = [scope.axis, scope.group]
            else:
                parts = [scope.axis, scope.within, scope.group]
            (hidden if count < spec.min_group_size else shown).update([parts[-1], ": ".join(parts)])
    return sorted(hidden - shown - {ALL})


def _unnamed(text: str, hidden: Sequence[str]) -> str:
    """A quoted cell, such as ``'old × north'``, loses just the hidden part."""
    spellings = {spelling for name in hidden for spelling in _inside_quotes(name)}
    bare = f"(?:{'|'.join(map(re.escape, sorted(spellings)))})"
    text = re.sub(f"(?<=['\"]){bare}(?= × )|(?<= × ){bare}(?= × |['\"])", "(withheld)", text)
    name = f"(?:'{bare}'|\"{bare}\")"
    text, merged = re.subn(f"{name}, (?=.*{name})", "", text)
    return re.sub(name, f"{merged + 1} withheld groups" if merged else "a withheld group", text)


def _inside_quotes(name: str) -> Iterable[str]:
    """How `repr` spells a name: an apostrophe is escaped only if the text has both quotes."""
    return repr(name)[1:-1], repr(f'{name}"')[1:-2]
