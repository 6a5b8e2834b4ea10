import itertools
import tomllib

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from humaine.errors import HumaineWarning, InputError
from humaine.population import match, read_population
from humaine.spec import Spec, paper_spec
from humaine.tables import to_groups

pytestmark = pytest.mark.filterwarnings("error")

AGES = ["18-34", "35-54", "55+"]
US, UK, BOTH = map(read_population, ["us", "uk", "us+uk"])
US_AGES = {"18-34": 76_068_754, "35-54": 84_835_611, "55+": 100_980_495}


def table(columns, rows, size="share"):
    cells = [(*(cell if isinstance(cell, tuple) else [cell]), n) for cell, n in rows.items()]
    return pd.DataFrame(cells, columns=[*columns.split(","), size])


def people(columns, rows):
    return read_population(table(columns, rows, "count"))


def evenly(**groups):
    cells = pd.DataFrame(itertools.product(*groups.values()), columns=list(groups))
    return cells.assign(share=1 / len(cells))


def weights(found, *columns):
    keys = list(columns) or list(found.cells.columns.drop("weight"))
    return found.cells.groupby(keys)["weight"].sum().to_dict()


def shares(counts):
    return pytest.approx({cell: n / sum(counts.values()) for cell, n in counts.items()})


def said(found, words):
    return any(words in note for note in found.notes)


def offered_recodes(refusal):
    return tomllib.loads(str(refusal.value).split("\n", 1)[1])["recodes"]


def test_sample_is_the_raters_as_they_came():
    raters = {"all": 0.2, "old": 0.5, "unknown": 0.3}
    found = match(None, table("age", raters | {"gone": 0}), Spec(by="age"))
    assert weights(found) == shares(raters)
    assert found.unsampled_share == 0


def test_sample_on_a_fit_without_axes():
    found = match(None, pd.DataFrame({"share": [1.0]}), Spec())
    assert found.cells.to_dict("list") == {"weight": [1.0]}


def test_an_axis_that_the_fit_lacks_is_summed_over():
    found = match(US, evenly(age=AGES), Spec(by="age"))
    assert weights(found) == shares(US_AGES)
    assert said(found, "summed over 'ethnicity'") and said(found, "is taken to be in 'US'")


def test_an_axis_that_the_population_lacks_keeps_the_known_mix_inside_each_within_value():
    population = people("land,age", {("X", "old"): 3, ("Y", "old"): 1, ("Y", "young"): 4})
    raters = {
        ("X", "old", "f"): 1,
        ("X", "old", "m"): 3,
        ("X", "old", "unknown"): 9,
        ("Y", "old", "f"): 2,
        ("Y", "young", "m"): 2,
    }
    found = match(population, table("land,age,sex", raters), Spec(by="age,sex", within="land"))
    assert weights(found, "land", "sex") == shares(
        {("X", "f"): 3 / 4, ("X", "m"): 9 / 4, ("Y", "f"): 5 / 2, ("Y", "m"): 5 / 2}
    )
    assert said(found, "lacks 'sex'")


@pytest.mark.parametrize(
    ("population", "sample", "spec"),
    [
        (US, pd.DataFrame({"share": [1.0]}), Spec()),
        (US, evenly(sex=["f", "m"]), Spec(by="sex")),
        (US, evenly(country=["US"], sex=["f", "m"]), Spec(by="country,sex")),
        (BOTH, evenly(country=["US", "UK"], sex=["f", "m"]), Spec(by="sex", within="country")),
    ],
)
def test_no_axis_in_common_is_refused(population, sample, spec):
    with pytest.raises(InputError, match="Nothing would be post-stratified"):
        match(population, sample, spec)


def test_a_table_of_within_values_alone_weights_them():
    sample = evenly(land=["X", "Y"], sex=["f", "m"])
    found = match(people("land", {"X": 9, "Y": 1}), sample, Spec(by="sex", within="land"))
    assert weights(found, "land") == shares({"X": 9, "Y": 1})


def test_sex_is_weighted_only_by_the_full_table_which_the_other_points_to():
    sample, spec = evenly(age=AGES, sex=["female", "male"]), Spec(by="age,sex")
    plain, full = (match(read_population(name), sample, spec) for name in ("us", "us-full"))
    women = [found.cells.query("sex == 'female'")["weight"].sum() for found in (plain, full)]
    assert women == pytest.approx([0.5, 0.51], abs=0.002)  # The Census Bureau has 51.0% of adults.
    assert said(plain, "'us-full' has 'sex' too")


@pytest.mark.parametrize("within", [None, "sex"])
def test_us_and_uk_needs_the_countries_told_apart(within):
    with pytest.raises(InputError, match='within="country"'):
        match(BOTH, evenly(age=AGES, sex=["f", "m"]), Spec(by="age", within=within))


def test_country_as_an_axis():
    sample, spec = evenly(country=["US", "UK"], age=AGES), Spec(by="country,age")
    found = match(BOTH, sample, spec)
    assert weights(found, "country") == shares({"US": 261_884_860, "UK": 55_022_253})
    with pytest.raises(InputError, match=r"have 'UK'.*within=.country. in place of by=.country"):
        match(US, sample, spec)


@pytest.mark.parametrize("within", ["country", "Country", "country_of_residence"])
@pytest.mark.parametrize("name", ["US", "United States", "u.s.a."])
def test_unknown_and_within_values_outside_the_population_have_no_weight(within, name):
    sample = evenly(**{within: [name, "United Kingdom", "unknown"]}, age=[*AGES, "unknown"])
    found = match(US, sample, Spec(by="age", within=within))
    assert weights(found) == shares({(name, age): n for age, n in US_AGES.items()})
    assert said(found, "nobody in 'United Kingdom': those raters (33.3%)")
    assert said(found, "whose 'age' is unknown (25.0%)")


def test_two_names_for_one_country_are_refused():
    with pytest.raises(InputError, match="one place") as refusal:
        match(US, evenly(country=["US", "USA"], age=AGES), Spec(by="age", within="country"))
    assert offered_recodes(refusal) == {"country": {"USA": "US"}}


@pytest.mark.parametrize("allowed", [False, True])
def test_no_rater_in_the_population_is_refused(allowed):
    spec = Spec(by="age", within="country", allow_unsampled=allowed)
    with pytest.raises(InputError, match="No rater is in the population 'uk'"):
        match(UK, evenly(country=["US", "Canada"], age=AGES), spec)


def test_a_population_without_the_within_column_is_laid_over_each_value():
    raters = {("X", "young"): 2, ("X", "old"): 1, ("Y", "young"): 0.5, ("Y", "old"): 0.5}
    sample = table("land,age", raters | {("unknown", "old"): 5})
    found = match(people("age", {"young": 1, "old": 4}), sample, Spec(by="age", within="land"))
    assert weights(found) == shares(
        {("X", "young"): 3, ("X", "old"): 12, ("Y", "young"): 1, ("Y", "old"): 4}
    )
    assert said(found, "laid over each")


def test_an_axis_under_another_name_warns():
    sample = evenly(age=AGES, race=["Black", "White"])
    with pytest.warns(HumaineWarning, match="'race' has groups like those of 'ethnicity'"):
        match(US, sample, Spec(by="age,race"))
    with pytest.warns(HumaineWarning, match="'nation' has groups like those of 'country'"):
        match(US, evenly(age=AGES, nation=["USA", "UK"]), Spec(by="age,nation"))


def test_a_group_that_the_population_lacks_is_refused_with_a_recode_that_mends_it():
    groups = ["Asain", "Black", "Latino/Hispanic", "Mixed", "Pacific Islander", "White"]
    with pytest.raises(InputError, match="which the population 'us' lacks") as refusal:
        match(US, evenly(ethnicity=groups), Spec(by="ethnicity"))
    spec = Spec(by="ethnicity", recodes=offered_recodes(refusal))
    assert spec.recodes["ethnicity"] == {
        "Asain": "Asian",
        "Latino/Hispanic": "Hispanic",
        "Pacific Islander": "Other",
    }
    recoded = to_groups(pd.Series(groups), "ethnicity", spec).tolist()
    assert match(US, evenly(ethnicity=recoded), spec).unsampled_share == 0


def test_a_group_is_looked_for_inside_its_within_value():
    sample = evenly(country=["US", "UK"], ethnicity=["Hispanic", "White"])
    with pytest.raises(InputError, match="On 'ethnicity' in 'UK', the votes have 'Hispanic'"):
        match(BOTH, sample, Spec(by="ethnicity", within="country"))


def test_groups_with_no_raters_may_hold_five_percent():
    sample, spec = evenly(age=["a", "b"]), Spec(by="age")
    found = match(people("age", {"c": 5, "a": 45, "b": 50}), sample, spec)
    assert found.cells["age"].tolist() == ["a", "b", "c"]
    assert found.unsampled == ((None, "age", "c", pytest.approx(0.05)),)
    assert said(found, "no raters hold 5.0%")

    more = people("age", {"c": 51, "a": 449, "b": 500})
    with pytest.raises(InputError, match=r"age 'c' \(5\.1%\).*allow_unsampled=True"):
        match(more, sample, spec)
    found = match(more, sample, spec.updated(allow_unsampled=True))
    assert weights(found) == shares({"c": 51, "a": 449, "b": 500})


def test_someone_in_two_unsampled_groups_counts_once():
    population = people("age,sex", {("a", "f"): 96, ("a", "x"): 1, ("b", "x"): 3})
    found = match(population, table("age,sex", {("a", "f"): 1}), Spec(by="age,sex"))
    assert found.unsampled_share == pytest.approx(0.04)


def test_a_cell_with_no_raters_keeps_its_weight():
    cells = {("a", "f"): 1, ("a", "m"): 2, ("b", "f"): 3, ("b", "m"): 4}
    sample = table("age,sex", {("a", "f"): 1, ("b", "m"): 1})
    found = match(people("age,sex", cells), sample, Spec(by="age,sex"))
    assert weights(found) == shares(cells)
    assert found.unsampled_share == 0


def test_raters_in_one_within_value_do_not_cover_another():
    sample = evenly(country=["US", "UK"], age=AGES).iloc[:-1]
    with pytest.raises(InputError, match=r"age '55\+' in 'UK' \(7\.0%\)"):
        match(BOTH, sample, Spec(by="age", within="country"))


def test_a_within_value_with_no_raters():
    sample, spec = evenly(country=["US"], age=AGES, sex=["f"]), Spec(by="age,sex", within="country")
    with pytest.raises(InputError, match=r"country 'UK' \(17\.4%\)"):
        match(BOTH, sample, spec)
    found = match(BOTH, sample, spec.updated(allow_unsampled=True))
    assert found.unsampled_share == pytest.approx(55_022_253 / 316_907_113)
    assert set(weights(found, "country", "sex")) == {("US", "f"), ("UK", "unknown")}


def test_an_axis_on_which_every_rater_is_unknown():
    found = match(US, evenly(age=AGES, sex=["unknown"]), Spec(by="age,sex"))
    assert weights(found) == shares({(age, "unknown"): n for age, n in US_AGES.items()})
    assert said(found, "no rater's 'sex' is known")
    with pytest.raises(InputError, match=r"no raters hold 100\.0%"):
        match(US, evenly(age=AGES, politics=["unknown"]), Spec(by="age,politics"))


def test_a_count_of_zero_is_neither_lacking_nor_unsampled():
    found = match(people("age", {"a": 1, "b": 0, "c": 0}), evenly(age=["a", "b"]), Spec(by="age"))
    assert weights(found) == {"a": 1.0}
    assert not found.unsampled and said(found, "nobody in 'b'")


def test_a_cell_with_raters_and_no_row_is_named():
    population = people("age,sex", {("a", "f"): 1, ("a", "m"): 1, ("b", "f"): 1})
    found = match(population, evenly(age=["a", "b"], sex=["f", "m"]), Spec(by="age,sex"))
    assert said(found, "no row for 'b × m'")


def test_unknown_people_in_a_population_have_no_weight():
    population = people("sex", {"f": 2, "m": 1, "Prefer not to say": 1})
    found = match(population, evenly(sex=["f", "m", "unknown"]), Spec(by="sex"))
    assert weights(found) == shares({"f": 2, "m": 1})
    assert said(found, "25.0% of the population is unknown")


def test_an_empty_label_matters_only_on_an_axis_in_use():
    population = people("age,remark", {("a", "rough"): 1, ("b", None): 1})
    assert len(match(population, evenly(age=["a", "b"]), Spec(by="age")).cells) == 2
    with pytest.raises(InputError, match="leaves 'remark' empty"):
        match(population, evenly(remark=["rough"]), Spec(by="remark"))


def test_the_papers_recodes_apply_to_the_population():
    spec = paper_spec()
    sample = pd.concat(
        evenly(
            country=[country],
            age=AGES,
            ethnicity=["Asian", "Black", "Other", "White"],
            politics=parties,
        )
        for country, parties in spec.groups["politics"].items()
    )
    found = match(BOTH, sample, spec)
    other = weights(found, "country", "age", "ethnicity")["US", "55+", "Other"]
    assert other == pytest.approx((11_454_472 + 995_510 + 800_129) / 316_907_113)
    assert (len(found.cells), found.unsampled_share) == (96, 0)
    assert found.notes == ("On 'ethnicity', the population counts 'Hispanic', 'Mixed' as 'Other'.",)


def test_labels_match_whatever_their_case_and_spacing():
    population = people("Age Group", {"18 – 34": 1, "OVER  34": 3})
    found = match(population, evenly(age_group=["18-34", "over 34"]), Spec(by="age_group"))
    assert weights(found) == shares({"18-34": 1, "over 34": 3})


@pytest.mark.parametrize("bands", [{}, {"age": (18, 35, 55)}])
@pytest.mark.parametrize(
    "ages",
    [
        {"18": 1, "34": 2, "35": 4, "54": 8, "55": 16, "90+": 32},
        {"18-24": 1, "25 to 34": 2, "35-44": 4, "45-54": 8, "55-64": 16, "65 and over": 32},
    ],
)
def test_years_and_finer_bands_go_into_the_votes_bands(ages, bands):
    found = match(people("age", ages), evenly(age=AGES), Spec(by="age", bands=bands))
    assert weights(found) == shares({"18-34": 3, "35-54": 12, "55+": 48})


def test_only_the_specs_bands_leave_anyone_out():
    population, sample = people("age", {"9": 2, "20": 1, "40": 1, "60": 1}), evenly(age=AGES)
    found = match(population, sample, Spec(by="age", bands={"age": (18, 35, 55)}))
    assert weights(found) == shares(dict.fromkeys(AGES, 1))
    assert said(found, "40.0% of the population is unknown or below the lowest band")
    with pytest.raises(InputError, match=r"no raters hold 40\.0%"):
        match(population, sample, Spec(by="age"))


def test_an_age_that_cannot_be_read_is_not_dropped():
    population = people("age", {"20": 1, "40": 1, "60": 1, "very old": 1})
    with pytest.raises(InputError, match="'very old' fits no band"):
        match(population, evenly(age=AGES), Spec(by="age", bands={"age": (18, 35, 55)}))


@pytest.mark.parametrize("bands", [{}, {"age": (18, 35, 55)}])
@pytest.mark.parametrize("ages", [["18-29", "30-54", "55+"], ["18+"]])
def test_bands_that_cross_are_refused(ages, bands):
    spec = Spec(by="age", bands=bands, allow_unsampled=True)
    with pytest.raises(InputError, match=r"banded differently|ranges of age overlap"):
        match(people("age", dict.fromkeys(ages, 1)), evenly(age=AGES), spec)


def test_votes_in_finer_bands_are_refused_with_the_recode():
    with pytest.raises(InputError, match="banded differently") as refusal:
        match(US, evenly(age=["18-24", "25-34", "35-54", "55+"]), Spec(by="age"))
    assert offered_recodes(refusal) == {"age": {"18-24": "18-34", "25-34": "18-34"}}


def test_too_many_cells_are_refused():
    labels = [f"g{i}" for i in range(600)]
    sample = pd.DataFrame({"age": AGES * 200, "job": labels, "town": labels, "share": 1})
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        match(US, sample, Spec(by="age,job,town"))


def test_prism_matches_us_as_it_is(real_data):
    spec = Spec(by="age,ethnicity")
    raters = pd.read_csv(real_data / "prism_us.csv").drop_duplicates("rater_id")
    groups = pd.DataFrame({axis: to_groups(raters[axis], axis, spec) for axis in spec.by})
    found = match(US, groups.astype(str).value_counts().reset_index(name="share"), spec)
    assert (len(found.cells), found.unsampled_share) == (18, 0)
    assert weights(found)["18-34", "Other"] == pytest.approx(780_775 / 261_884_860)


CELLS = list(itertools.product(["X", "Y"], ["a", "b", "c"], ["f", "m"]))


@given(
    counts=st.lists(st.integers(1, 10**9), min_size=len(CELLS), max_size=len(CELLS)),
    raters=st.dictionaries(st.sampled_from(CELLS), st.integers(1, 99), min_size=1),
    order=st.permutations(CELLS),
)
def test_the_raters_never_change_a_full_populations_weights(counts, raters, order):
    cells = dict(zip(order, counts, strict=True))
    spec = Spec(by="sex,age", within="land", allow_unsampled=True)
    found = match(people("land,age,sex", cells), table("land,age,sex", raters), spec)
    assert weights(found, "land", "age", "sex") == shares(cells)
    seen = {(land, group) for land, *groups in raters for group in groups}
    unseen = sum(n for (land, age, sex), n in cells.items() if {(land, age), (land, sex)} - seen)
    assert found.unsampled_share == pytest.approx(unseen / sum(counts))
