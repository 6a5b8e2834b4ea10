"""Build the shipped populations from the figures in this folder: ``python -m poststrat.build``."""

import json
import tomllib
from dataclasses import replace
from pathlib import Path

import pandas as pd

from humaine.population import Population, rake, read_population
from humaine.population.reading import SHIPPED_FOLDER

US_ASSUMPTIONS = (
    "Those who name another party are left out, and the three named shares rescaled to sum to 1.",
    "The survey's figures for Other serve for Mixed too.",
    "The party totals implied by age and by ethnicity differ slightly, so their mean is used.",
    "Party goes with age in the same way in every ethnic group: the table is raked from its "
    "three two-way margins, and age × ethnicity is exact.",
)
UK_ASSUMPTIONS = (
    "In each age band, the whole UK has the ethnic mix of England and Wales.",
    "All adults divide between the parties as voters did.",
    "Votes for other parties are left out, and the five named shares rescaled to sum to 1.",
    "Party is independent of age and ethnicity.",
)


def build_us() -> Population:
    """Census counts of age × ethnicity, with party raked in from a survey."""
    figures = _figures("us")
    adults = _two_way(figures["adults"], "rows", "ethnicity", "age")
    by_age = _two_way(figures["party"], "age", "age", "politics")
    by_ethnicity = _two_way(figures["party"], "ethnicity", "ethnicity", "politics")
    by_ethnicity.loc["Mixed"] = by_ethnicity.loc["Other"]
    parties = [
        _spread(adults.sum(axis=0), by_age.drop(columns="other party")),
        _spread(adults.sum(axis=1), by_ethnicity.drop(columns="other party")),
    ]
    # Raking cannot meet two margins that disagree on the size of a party.
    totals = (parties[0].sum() + parties[1].sum()) / 2
    reconciled = [
        rake([_long(table.sum(axis=1)), _long(totals)], seed=_long(table.stack()))
        for table in parties
    ]
    joint = rake([_long(adults.T.stack()), *reconciled])
    return _shipped("US", joint, figures, US_ASSUMPTIONS)


def build_uk() -> Population:
    """The ethnic mix of England and Wales scaled to the UK, crossed with the parties' votes."""
    figures = _figures("uk")
    ages = pd.Series(figures["adults"]["age"]).rename_axis("age")
    adults = _spread(ages, _two_way(figures["ethnicity"], "rows", "ethnicity", "age").T)
    votes = pd.Series(figures["party"]["votes"]).rename_axis("politics").drop("others")
    joint = rake([_long(adults.stack()), (votes / votes.sum()).reset_index(name="share")])
    return _shipped("UK", joint, figures, UK_ASSUMPTIONS)


def combine(*countries: Population) -> Population:
    """The countries side by side, each weighted by its adults."""
    both = read_population(pd.concat([country.to_frame() for country in countries]))
    shares = both.table.groupby("country", sort=False)["share"].sum()
    weights = " and ".join(f"{country} {share:.0%}" for country, share in shares.items())

    def labelled(field: str) -> tuple[str, ...]:
        return tuple(f"{c.name.upper()}. {text}" for c in countries for text in getattr(c, field))

    return replace(
        both,
        name="+".join(country.name for country in countries),
        sources=labelled("sources"),
        assumptions=(f"Each country counts by its adults: {weights}.", *labelled("assumptions")),
    )


def write(folder: Path) -> None:
    """Write each table as CSV, and their sources and assumptions as notes.json."""
    us, uk = build_us(), build_uk()
    notes = {}
    for population in (us, uk, combine(us, uk)):
        path = folder / f"{population.name}.csv"
        population.to_frame().to_csv(path, index=False, float_format="%.2f", lineterminator="\n")
        notes[population.name] = {
            "sources": population.sources,
            "assumptions": population.assumptions,
        }
    text = json.dumps(notes, indent=2, ensure_ascii=False)
    (folder / "notes.json").write_text(text + "\n", encoding="utf-8")


def _figures(country: str) -> dict:
    return tomllib.loads(Path(__file__).with_name(f"{country}.toml").read_text(encoding="utf-8"))


def _two_way(section: dict, key: str, rows: str, columns: str) -> pd.DataFrame:
    table = pd.DataFrame.from_dict(section[key], orient="index", columns=section["columns"])
    return table.rename_axis(index=rows, columns=columns)


def _spread(totals: pd.Series, mix: pd.DataFrame) -> pd.DataFrame:
    """Divide each total in the proportions of its row of `mix`."""
    return mix.mul(totals / mix.sum(axis=1), axis=0)


def _long(counts: pd.Series) -> pd.DataFrame:
    return counts.reset_index(name="count")


def _shipped(
    country: str, joint: Population, figures: dict, assumptions: tuple[str, ...]
) -> Population:
    return Population(
        name=country.lower(),
        table=joint.table.assign(country=country)[["country", *joint.table]],
        total=joint.total,
        sources=tuple(section["source"] for section in figures.values()),
        assumptions=assumptions,
    )


if __name__ == "__main__":
    write(SHIPPED_FOLDER)
