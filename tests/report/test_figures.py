import re
from dataclasses import replace
from functools import partial
from inspect import signature
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.text import Text

import humaine
from humaine import report
from humaine.report.figures.files import writing_figures
from humaine.report.saving import file_names, save_figure
from humaine.report.text import chance, label, labels
from tests.report.names import ALIKE, AWKWARD, SMALL_GROUP
from tests.studies import study

PLOTS = {name: getattr(report, name) for name in dir(report) if name.startswith("plot_")}
PLOTS["plot_rank_shift"] = partial(report.plot_rank_shift, by="region")
PLOTS["plot_shift_intervals"] = partial(report.plot_shift_intervals, by="region")
del PLOTS["plot_disagreement"], PLOTS["plot_tastes"]  # They need tastes: see tests/tastes.
del PLOTS["plot_curves"]  # It needs a smooth axis: see tests/model/test_grouping.py.
del PLOTS["plot_history"]  # It needs periods: see test_explanations.py.


def texts(ax):
    return [text.get_text() for text in ax.texts]


def every_text(ax):
    """With the title, and the name and numbers of the scale."""
    found = [*ax.texts, *(t for t in ax.get_children() if t not in ax.texts and type(t) is Text)]
    if ax.xaxis.get_visible():
        low, high = ax.get_xlim()
        numbers = [t for t in ax.get_xticklabels() if low <= t.get_position()[0] <= high]
        found += [ax.xaxis.label, *numbers]
    return [text for text in found if text.get_text().strip()]


def segments(ax):
    return [found.get_segments() for found in ax.collections if isinstance(found, LineCollection)]


def assert_legible(ax):
    """No text leaves the figure, and none lies on another."""
    renderer = FigureCanvasAgg(ax.figure).get_renderer()
    ax.figure.draw_without_rendering()
    found = {t: t.get_window_extent(renderer).padded(-1) for t in every_text(ax)}
    for text, box in found.items():
        assert all(ax.figure.bbox.contains(*corner) for corner in box.corners()), text
    ends = np.array([box.extents for box in found.values()])
    apart = (ends[:, None, 2:] < ends[:, :2]).any(axis=-1)
    names = list(found)
    pairs = combinations(range(len(names)), 2)
    assert not [(names[i], names[j]) for i, j in pairs if not (apart[i, j] or apart[j, i])]


@pytest.mark.parametrize("name", PLOTS)
def test_every_figure_is_legible_says_simulated_and_withholds_small_groups(fit, name):
    ax = PLOTS[name](fit, title="From $1 to $2", ax=Figure())
    assert ax.get_title("left") == "From $1 to $2"
    assert_legible(ax)
    assert "Simulated data" in texts(ax)
    assert SMALL_GROUP not in " ".join(texts(ax))


JOURNAL = {"font.family": "serif", "font.size": 7}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", PLOTS)
def test_every_figure_reads_in_a_column_in_the_users_font(fit, name):
    layout = "constrained" if len(name) % 2 else None  # Either must do.
    with matplotlib.rc_context(JOURNAL):
        ax = Figure(figsize=(3.4, 2.6), layout=layout).subplots()
        PLOTS[name](fit, notes=False, ax=ax)
        assert_legible(ax)
    assert ax.bbox.width > 0.3 * ax.figure.bbox.width
    assert {text.get_fontfamily()[0] for text in every_text(ax)} == {"serif"}
    sizes = [text.get_fontsize() for text in every_text(ax)]
    assert min(sizes) >= 6 and max(sizes) == np.median(sizes) == 7
    assert not ax.get_title("left") and not re.search(r"Simulated|\w\.$", "\n".join(texts(ax)))


def test_a_figure_keeps_its_width_and_grows_with_its_rows(fit):
    few, all_ = (report.plot_scores(fit, top=n, ax=Figure((3.4, 1))) for n in (2, 5))
    assert_legible(all_)
    assert few.figure.get_figwidth() == all_.figure.get_figwidth() == pytest.approx(3.4)
    assert 1 < few.figure.get_figheight() < all_.figure.get_figheight()
    with pytest.warns(humaine.HumaineWarning, match="too short for 5 rows"):
        report.plot_scores(fit, notes=False, ax=Figure((3.4, 0.9)).subplots())


@pytest.mark.parametrize(
    "name", [name for name, plot in PLOTS.items() if "items" in signature(plot).parameters]
)
def test_chosen_items_keep_their_ranks_under_the_users_labels(fit, name):
    names = fit.leaderboard(dimension="overall")["item"]
    renamed = dict(zip(names, ["One", "Two", "Three", "Four", "Five"], strict=True))
    ax = PLOTS[name](fit, items=names[[4, 1]], labels=renamed | {"north": "N"}, ax=Figure())
    assert_legible(ax)
    assert {"Two  2", "Five  5"} <= set(texts(ax))
    assert not re.search("One|Three|Four|north", " ".join(texts(ax)))


def test_shifts_are_drawn_with_their_intervals(fit):
    ax = report.plot_shift_intervals(fit, "age", ax=Figure())
    order = fit.leaderboard(dimension="overall")["item"]
    table = fit.rank_shift(by="age", dimension="overall")
    for drawn, (_, rows) in zip(segments(ax), table.groupby("group", sort=False), strict=True):
        ends = rows.set_index("item").loc[order, ["shift_low", "shift_high"]]
        assert np.array(drawn)[..., 0].tolist() == ends.to_numpy().tolist()
    marks = [line for line in ax.lines if line.get_transform() is ax.transData]
    filled = [x for line in marks if line.get_mfc() == line.get_color() for x in line.get_xdata()]
    assert filled and sorted(filled) == sorted(table.query("supported")["shift"])


def test_names_are_escaped_when_latex_sets_the_figure(fit):
    with matplotlib.rc_context({"text.usetex": True}):
        ax = report.plot_scores(fit, top=5, notes=False, ax=Figure())
    assert r"\$a\$ costs \$5\_\{x\}\textasciicircum{}2" in " ".join(texts(ax))
    assert all(text.get_usetex() for text in ax.texts)


def test_129_items_are_legible():
    votes = study(items=129, axes={"age": ("young", "old")}, raters=500, each=12)
    fit = humaine.fit(votes, by="age", draws=500, heterogeneity=False)
    for ax in (
        report.plot_scores(fit, ax=Figure()),
        report.plot_rank_shift(fit, "age", ax=Figure()),
    ):
        assert_legible(ax)
        assert ax.get_ylim() == (128.5, -0.5)
    assert "20 of the 129 items" in " ".join(texts(report.plot_scores(fit, top=20, ax=Figure())))


def test_scores_are_the_leaderboard_on_the_given_axes(fit):
    left, right = Figure().subplots(1, 2)
    settings, size = dict(matplotlib.rcParams), tuple(right.figure.get_size_inches())
    ax = report.plot_scores(fit, group={"age": "old"}, dimension=fit.dimensions[1], ax=right)
    board = fit.leaderboard(by="age", dimension=fit.dimensions[1]).query("group == 'old'")
    best = board["item"].iloc[0]
    assert ax is right and not left.has_data()
    assert np.array(segments(ax)[0])[..., 0] == pytest.approx(
        board[["score_low", "score_high"]].values
    )
    assert list(ax.lines[0].get_xdata()) == board["score"].tolist()
    assert any(re.match(rf"{re.escape(best[:4])}.*  1$", x) for x in texts(ax))
    assert (dict(matplotlib.rcParams), tuple(ax.figure.get_size_inches())) == (settings, size)


@pytest.mark.filterwarnings("error")
def test_a_layout_engine_makes_room_around_the_given_axes(fit):
    figure = Figure(figsize=(15, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    report.plot_rank_shift(fit, "region", ax=left)
    report.plot_shift_map(fit, ax=right)
    figure.draw_without_rendering()
    assert_legible(left)
    assert_legible(right)


def test_slopes_join_the_ranks_and_mark_just_the_supported_shifts(fit):
    ax = report.plot_rank_shift(fit, "age", ax=Figure())
    board = fit.leaderboard(by="*", dimension="overall").query("axis != 'region'")
    groups = list(board["group"].unique())
    lines = {tuple(line[:, 1] + 1) for found in segments(ax)[1:] for line in found}
    assert lines == set(board.groupby("item")["rank"].agg(tuple))
    supported = fit.rank_shift(by="age", dimension="overall").query("supported")
    marked = supported.merge(board, on=["item", "group"])
    marks = [found.get_offsets() for found in ax.collections if isinstance(found, PathCollection)]
    assert {tuple(mark) for mark in np.vstack(marks).tolist()} == {
        (groups.index(row.group), row.rank - 1) for row in marked.itertuples()
    }
    numbers = [text for text in ax.texts if text.get_bbox_patch()]
    assert numbers and all(int(n.get_text()) == n.get_position()[1] + 1 for n in numbers)
    idle = report.plot_rank_shift(fit, "region", ax=Figure())
    assert len(segments(idle)) == 2  # The columns' rules, and pale lines.


def test_matrices_show_their_tables(fit):
    for name in ("win_probabilities", "rank_probabilities"):
        table = getattr(fit, name)(dimension="overall")
        ax = getattr(report, f"plot_{name}")(fit, ax=Figure())
        numbers = {
            text.get_position(): text.get_text()
            for text in ax.texts[-(table >= 0.01).sum().sum() :]
        }
        for (x, y), text in numbers.items():
            assert text == chance(table.iat[y, x]).removesuffix("%")
        lightness = ax.images[0].get_array()[..., :3].sum(axis=-1).ravel()
        order = np.argsort(table.fillna(0).to_numpy().ravel(), kind="stable")
        assert (np.diff(lightness[order].astype(int)) <= 0).all()


def test_the_map_numbers_just_the_supported_shifts(fit):
    supported = fit.rank_shift(dimension="overall").query("supported")
    ax = report.plot_shift_map(fit, ax=Figure())
    numbers = [
        t.get_text() for t in ax.texts if t.get_weight() == "bold" and t.get_text()[0] in "+−"
    ]
    assert sorted(int(n.replace("−", "-")) for n in numbers) == sorted(supported["shift"].round())


def test_group_figures_draw_their_tables(fit):
    def drawn(plot, line):
        return list(plot(fit, dimension="overall", ax=Figure()).lines[line].get_xdata())

    shares = fit.representation(dimension="overall").query("group in ('young', 'middle', 'old')")
    assert drawn(report.plot_representation, -2) == pytest.approx(shares["sample_share"].tolist())
    assert drawn(report.plot_representation, -1) == shares["population_share"].tolist()
    ties = fit.tie_rates(dimension="overall").query(f"group != '{SMALL_GROUP}'")
    assert drawn(report.plot_tie_rates, -1) == ties["tie_rate"].tolist()
    axes = fit.heterogeneity(dimension="overall").set_index("axis")
    assert drawn(report.plot_heterogeneity, -3) == axes["noise_floor"].tolist()
    assert drawn(report.plot_heterogeneity, -2) == [axes["held_shift"]["age"]]


def test_names_stay_text_in_the_svg(fit, tmp_path):
    save_figure(report.plot_scores(fit, ax=Figure()).figure, tmp_path / "scores")
    lines = [node.text for node in ElementTree.parse(tmp_path / "scores.svg").findall(".//{*}text")]
    assert {label(name, 60) for name in AWKWARD} <= {line.rpartition("  ")[0] for line in lines}


@pytest.mark.parametrize("order", [1, -1])
def test_plots_that_share_their_scale_both_fit_in_it(fit, order):
    axes = Figure().subplots(2, sharex=True)
    for ax, top in zip(axes, (2, 50)[::order], strict=True):
        report.plot_scores(fit, top=top, ax=ax)
    ends, (low, high) = np.vstack([segments(ax)[0] for ax in axes])[..., 0], axes[0].get_xlim()
    assert low < ends.min() < ends.max() < high


def test_a_title_stays_text_on_the_given_axes(plain):
    ax = report.plot_scores(plain, title="$a_$ and $b$", ax=Figure().subplots())
    ax.figure.draw_without_rendering()  # As mathematics, it would not parse.
    assert ax.get_title("left") == "$a_$ and $b$"


def test_what_cannot_be_drawn_is_refused_with_the_cause(fit, plain):
    closed = replace(fit, spec=fit.spec.updated(min_group_size=500))
    for draw, cause in [
        (partial(report.plot_scores, fit, group={"region": SMALL_GROUP}), "min_group_size"),
        (partial(report.plot_scores, fit, items=["nobody"]), "no item 'nobody'"),
        (partial(report.plot_scores, fit, items=[]), "at least one item"),
        (partial(report.plot_scores, fit, labels=["A", "B"]), "labels maps names"),
        (partial(report.plot_scores, fit, top=0), "top must be"),
        (partial(report.plot_rank_shift, fit, "height"), "no axis 'height'"),
        (partial(report.plot_rank_shift, fit, "age", within="US"), "not formed within"),
        (partial(report.plot_rank_shift, closed, "age"), "withhold them all"),
        (partial(report.plot_dimensions, plain), "one dimension"),
        (partial(report.plot_heterogeneity, plain), "no axes"),
        (partial(report.plot_shift_map, plain), "no groups"),
        (partial(report.plot_representation, plain), "no groups"),
    ]:
        with pytest.raises(humaine.InputError, match=cause):
            draw(ax=Figure())


def test_file_names_are_safe_and_distinct():
    names = file_names(["../Age", "age", "年齢", "性別"])
    assert list(names.values()) == ["age", "age_2", "unnamed", "unnamed_2"]


@settings(derandomize=True)
@given(st.lists(st.text("ab-", max_size=70), unique=True), st.integers(12, 48))
@example(ALIKE, 16)
def test_no_two_names_get_one_label(names, most):
    names = [*names, *(f"{name[:20]:a<20}{name}{'b' * 20}" for name in names)]
    assert len(set(labels(names, most))) == len(set(names))


def test_a_cut_name_keeps_the_part_that_tells_it_apart():
    assert labels([*ALIKE, "short"], 16) == ["the-…7b-instruc…", "the-…70b-instru…", "short"]


@pytest.fixture(scope="module")
def foreign():
    votes = study(items=3, axes={"age": ("_under_35", "over_35_and_not_retired")}).astype(str)
    names = dict(zip(sorted(set(votes["item_a"])), ["שלום", "ᓄᓇᕗ 𓀀", "c"], strict=True))
    return humaine.fit(votes.replace(names), by="age", draws=500)


def test_underscores_stay_and_a_rank_keeps_its_side(foreign):
    drawn = texts(report.plot_rank_shift(foreign, "age", ax=Figure()))
    assert {"_under_35", "over_35_and_not_", "retired"} <= set(drawn)
    assert all("\u200eשלום\u200e" in text for text in drawn if "שלום" in text)


def test_a_missing_font_is_warned_of_once(foreign, tmp_path):
    with pytest.warns(humaine.HumaineWarning, match="font lacks") as warned:
        with writing_figures(foreign, tmp_path):
            pass
        save_figure(report.plot_scores(foreign, ax=Figure()).figure, tmp_path / "again")
    assert len(warned) == 2  # One for each call.


def test_a_party_of_one_country_is_drawn_against_that_country():
    axes = {"country": ("US", "UK"), "party": ("left", "right")}
    votes = study(items=6, axes=axes, tau={"country": 1.5, "party": 0}, raters=600).astype(str)
    votes["party"] = votes["country"] + " " + votes["party"]
    fit = humaine.fit(votes, by="party", within="country", draws=500, heterogeneity=False)
    ax = report.plot_rank_shift(fit, "party", ax=Figure())
    heads = [text.get_text() for text in ax.texts if text.get_text().startswith("U")]
    assert sorted(heads[::3]) == ["UK", "US"] and all(x[:2] == heads[0] for x in heads[:3])
    drawn = np.array(segments(ax)[1])[..., 1] + 1
    ranks = fit.leaderboard(by="country").pivot(index="item", columns="within", values="rank")
    assert not ranks["UK"].equals(ranks["US"])
    assert drawn[:, ::3].tolist() == ranks[heads[::3]].sort_values(heads[0]).to_numpy().tolist()
