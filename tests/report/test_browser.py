import json
import re
import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure

import humaine
from humaine.report import plot_scores, render_report, to_latex
from humaine.report.text import chance
from tests.browser import DESKTOP, PHONE, browser, open_page, scrolls_sideways  # noqa: F401
from tests.report.names import ALIKE, AWKWARD, UNVOTED
from tests.studies import study

pytestmark = pytest.mark.service
A4 = {"width": 690, "height": 1000}  # Inside its margins.


@pytest.fixture
def report(open_page, tmp_path):  # noqa: F811
    def open_(fit, edit=str, **options):
        path = tmp_path / "report.html"
        path.write_text(edit(render_report(fit)), encoding="utf-8")
        return open_page(path.as_uri(), **options)

    return open_


def items(page):
    return page.locator("#board tbody th").all_text_contents()


def test_switching_and_sorting(report, fit):
    page, second = report(fit), fit.dimensions[1]
    assert items(page) == fit.leaderboard(dimension="overall")["item"].tolist()
    assert sorted(items(page)) == sorted(AWKWARD)
    assert page.locator("#bold").count() == 0

    page.select_option("#group", label="age young")
    page.select_option("#dimension", label=second)
    board = fit.leaderboard(by="age", dimension=second).query("group == 'young'")
    assert items(page) == board["item"].tolist()
    assert page.locator("#checks .context:visible").all_text_contents() == [second]

    supported = fit.rank_shift(dimension=second).query("supported and axis == 'age'")
    assert page.locator("#slopes .point").count() == len(supported) > 0
    assert page.locator("#map tbody td:not(:empty)").count() == len(supported)

    votes = page.locator("#board").get_by_role("button", name="Votes")
    for ascending in (False, True):
        votes.click()
        shown = board.set_index("item")["votes"][items(page)].tolist()
        assert shown == sorted(shown, reverse=not ascending)


def test_on_a_phone_and_in_print(report, fit):
    page = report(fit, viewport=PHONE)
    assert not scrolls_sideways(page)
    assert page.locator("#board").evaluate("board => board.scrollWidth <= board.clientWidth")
    page.set_viewport_size(A4)
    page.emulate_media(media="print")
    assert not scrolls_sideways(page)
    assert not page.locator("#switches").is_visible()
    for part in ("#board", "#slopes", "#map", "#methods"):
        assert page.locator(part).is_visible()


def test_charts_are_drawn_again_for_the_width_of_paper(report, fit):
    page = report(fit)
    widths = []
    for event in ("beforeprint", "afterprint"):
        page.evaluate("name => dispatchEvent(new Event(name))", event)
        widths.append(int(page.locator("#slopes svg").get_attribute("width")))
    assert widths[0] <= A4["width"] < widths[1]


def test_with_no_groups(report, plain):
    page = report(plain)
    assert items(page) == plain.leaderboard()["item"].tolist()
    assert not page.locator("#switches").is_visible()


def test_without_javascript_the_leaderboards_are_still_there(report, fit):
    page = report(fit, java_script_enabled=False)
    shown = page.locator("noscript tbody th:visible").all_text_contents()
    assert shown == fit.leaderboard()["item"].tolist()


def test_choices_outlast_a_switch_a_link_and_a_reload(report, fit):
    page, second = report(fit), fit.dimensions[1]
    page.locator("#board").get_by_role("button", name="Votes").click()
    page.locator("#ties").get_by_role("button", name="Observed").click()
    page.select_option("#group", label="age young")
    page.select_option("#dimension", label=second)
    page.select_option("#family", label="region")
    page.get_by_role("link", name="Methods").click()
    page.reload()
    board = fit.leaderboard(by="age", dimension=second).query("group == 'young'")
    assert (
        items(page) == board.sort_values("votes", ascending=False, kind="stable")["item"].tolist()
    )
    assert page.locator("#ties [aria-sort]:visible").all_text_contents() == ["Observed"]
    assert page.locator("#family option:checked").text_content() == "region"
    assert "3,599 votes" in page.locator("#finding .context:visible").text_content()


@pytest.fixture(scope="module")
def crowded():
    votes = study(items=40, axes={"age": ("under_35", "over_35")}, raters=400, each=12).astype(str)
    board = votes.query("outcome == 'a'")["item_a"].value_counts().index
    return humaine.fit(votes.replace(dict(zip(board, ALIKE, strict=False))), by="age", draws=500)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_heat_maps_have_a_key_and_numbers_and_no_two_labels_alike(report, crowded, viewport):
    page = report(crowded, viewport=viewport)
    assert not scrolls_sideways(page)
    for name in ("#chances", "#wins"):
        assert page.locator(f"{name} .legend span").count() >= 4
        assert not page.locator(f"{name} .bare").count()
    numbers = page.locator("#wins .cells").nth(1).locator("span").all_text_contents()[1:]
    assert (
        numbers
        == [f"{100 * p:.0f}" for p in crowded.win_probabilities().iloc[0, 1:]][: len(numbers)]
    )
    assert len(set(page.locator("#map tbody th").all_text_contents())) == 40
    assert {"under_35", "over_35"} <= set(page.locator("#map .group").all_text_contents())
    page.select_option("#best", label="all 40 items")
    assert page.locator("#wins .label").count() == 40


def with_many_items(page, total=20_000):
    """The page of 40 items, with a long tail added to its script's numbers."""
    old = re.search('id="data">(.*?)</script>', page, re.S)[1]
    (dimension,) = (numbers := json.loads(old))["dimensions"]
    dimension["items"] += [f"Éssay {n}" for n in range(41, total + 1)]
    for scope in dimension["scopes"]:
        for name, values in scope.items():
            if isinstance(values, list):
                values += range(41, total + 1) if name == "rank" else values[-1:] * (total - 40)
    return page.replace(old, json.dumps(numbers))


def test_thousands_of_items_can_be_searched_and_sorted(report, crowded):
    page = report(crowded, with_many_items)
    assert len(items(page)) == 150 and page.evaluate("document.all.length") < 10_000
    page.get_by_role("button", name="Show more").click()
    assert "The first 300 of 20,000 items" in page.locator("#board-note").text_content()
    page.locator("#board").get_by_role("button", name="Rank", exact=False).first.click()
    assert items(page)[0] == "Éssay 20000"
    page.fill("#search", "essay 19999")
    page.reload()
    assert page.locator("#board tbody td").first.text_content() == "19999"
    assert items(page) == ["Éssay 19999"]


def test_the_dark_theme_is_for_screens_alone(report, plain):
    def lightness(style):
        colour = page.evaluate(f"getComputedStyle(document.body).{style}")
        return np.mean(list(map(int, re.findall(r"\d+", colour))))

    page = report(plain, color_scheme="dark")
    assert lightness("backgroundColor") < 40 and lightness("color") > 200
    page.emulate_media(media="print")
    assert lightness("backgroundColor") == 255 and lightness("color") < 60


@pytest.mark.parametrize("height", [200, 297])
def test_no_heading_is_stranded_at_the_foot_of_a_printed_page(report, crowded, height):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is absent: .ci/latex installs it")
    page = report(crowded)
    headings = set(page.locator("h2, h3").all_text_contents())
    printed = page.pdf(width="210mm", height=f"{height}mm")
    text = subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=printed).decode()
    text = re.sub("(?m)  Simulated data$", "", text)  # The running head.
    sheets = [[x.strip() for x in sheet.splitlines() if x.strip()] for sheet in text.split("\f")]
    assert headings <= {line for lines in sheets for line in lines}
    for lines, following in pairwise(filter(None, sheets)):
        foot = lines[-1:] if following[0] in headings else lines[-3:]  # A short section.
        assert not headings & set(foot)


def picked(page, a, b):
    """For each group: the share of points that `a` wins, its interval, and P(better)."""
    page.select_option("#a", label=a)
    page.select_option("#b", label=b)
    rows = page.locator("#pair tbody tr").evaluate_all(
        "rows => rows.map(({cells}) => [0, 2, 3, 6].map(at => cells[at].textContent))"
    )
    return {name: shares for name, *shares in rows}


def test_picking_two_items_gives_the_fits_own_difference(report, crowded):
    page, names = report(crowded), crowded.leaderboard()["item"]
    page.select_option("#group", label="age over_35")
    for a, b in names.to_numpy()[[[0, 1], [9, 4], [20, 26], [39, 0]]]:
        table = crowded.difference(a, b, by="*").set_index("group")
        shown = picked(page, a, b)
        assert list(shown) == ["Everyone", *("age " + table.index[1:])]
        assert list(shown.values()) == [
            [chance(r.win), f"{chance(r.win_low)} to {chance(r.win_high)}", chance(r.p_better)]
            for r in table.itertuples()
        ]
        sure = abs(table["p_better"]["over_35"] - 0.5) >= 0.475
        assert ("cannot be told apart" in page.locator("#pair-finding").text_content()) != sure
    page.reload()
    assert f"{a} is worse than {b}" in page.locator("#pair-finding").text_content()


def test_a_link_opened_in_the_same_tab_restores_its_choices(report, fit):
    page = report(fit)
    plain, ties = page.url, page.locator("#ties tbody th:visible").all_text_contents()
    page.select_option("#group", label="age young")
    page.select_option("#dimension", label=fit.dimensions[1])
    page.locator("#board").get_by_role("button", name="Votes").click()
    page.locator("#ties").get_by_role("button", name="Observed").click()
    link, order = page.url, items(page)
    page.goto(f"{plain}#group=Everyone")
    page.wait_for_function("byId('dimension').value === '0'")
    assert items(page) == fit.leaderboard(dimension="overall")["item"].tolist()
    assert page.locator("#ties tbody th:visible").all_text_contents() == ties
    page.goto(link)
    page.wait_for_function("byId('dimension').value === '1'")
    assert page.locator("#group option:checked").text_content() == "age young"
    assert items(page) == order


# Whether anything inside an element reaches past its sides.
SPILLS = """outer => {
    const {left, right} = outer.getBoundingClientRect(), range = document.createRange();
    range.selectNodeContents(outer);
    const inner = [...outer.querySelectorAll("text"), range].map(x => x.getBoundingClientRect());
    return inner.some(box => box.width && (box.left < left - 1 || box.right > right + 1));
}"""


@pytest.mark.parametrize(("viewport", "media"), [(PHONE, "screen"), (A4, "print")])
def test_long_names_are_shown_whole(report, fit, viewport, media):
    page, long = report(fit, viewport=viewport), AWKWARD[2]
    page.select_option("#a", label=long)
    page.emulate_media(media=media)
    for name in ("#slopes svg", "#across svg", "#map", "#chances", "#board"):
        shown = page.locator(name)
        texts = shown.locator(".label, th").all_text_contents()
        assert any(long in text.replace("\u200e", "") for text in texts), name
        assert not shown.evaluate(SPILLS), name
    if media == "screen":  # The menu grows to a second line.
        heights = [page.locator(menu).bounding_box()["height"] for menu in ("#a", "#family")]
        assert heights[0] > 1.4 * heights[1] and not scrolls_sideways(page)


def test_ratings_and_predictions_on_a_phone(report, guided):
    page, best = report(guided, viewport=PHONE), guided.leaderboard().iloc[0]
    cells = page.locator("#board tbody tr").first.locator("td:visible").all_text_contents()
    interval = f"{best['rating_low']:.0f} to {best['rating_high']:.0f}"
    assert cells[1:4] == [f"{best['rating']:.0f}", interval, chance(best["p_best"])]
    for name in ("board", "chances", "wins", "across", "slopes", "map", "a"):
        assert f"{UNVOTED}†" in page.locator(f"#{name}").text_content(), name
    for table in page.locator("#board, #judges .scroll:visible").all():
        assert table.evaluate("table => table.scrollWidth <= table.clientWidth")


def test_histories_show_who_rose_and_who_left(report, drifting):
    page = report(drifting, viewport=PHONE)
    assert page.locator("#board").evaluate("board => board.scrollWidth <= board.clientWidth")
    assert "size3" not in items(page)
    page.click("#absent summary")
    assert page.locator("#absent tbody td").all_text_contents()[:2] == ["2020", "2021"]
    page.locator("#absent").get_by_role("link", name="size3").click()
    assert page.locator("#history .period").all_text_contents() == ["2020", "2021"]
    first = page.locator("#histories .panels > div").first
    heights = np.array(re.findall(r" ([\d.]+)", first.locator(".skill").first.get_attribute("d")))
    assert first.locator(".label").text_content() == "size0"
    assert len(heights) == 4 and (np.diff(heights.astype(float)) < 0).all()


def test_a_name_in_the_leaderboard_leads_to_a_large_history_with_its_years(report, drifting):
    page = report(drifting)
    page.locator("#board").get_by_role("link", name="size5").click()
    chart = page.locator("#history svg").bounding_box()
    assert chart["width"] > 800 and chart["y"] > 0 and chart["y"] + chart["height"] < 800
    page.reload()
    assert page.locator("#history h3").text_content() == "size5"
    assert page.locator("#history .period").all_text_contents() == ["2020", "2021", "2022", "2023"]
    last = drifting.history().query("item == 'size5'")["skill"].iloc[-1]
    assert (
        f"last {round(last, 2):g} in 2023".replace("-", "−")
        in page.locator("#history .note").text_content()
    )


def test_both_bad_stands_beside_the_leaderboard(report):
    votes = study(items=3, raters=60).astype(str).replace({"outcome": {"tie": "tie (bothbad)"}})
    fit = humaine.fit(votes, by="age", draws=500)
    rates = [f"{rate:.0%}" for rate in fit.leaderboard()["both_bad"]]
    page = report(fit)
    column = page.locator("#board thead th").all_text_contents().index("Both bad") + 1
    assert page.locator(f"#board tbody tr > :nth-child({column})").all_text_contents() == rates
    assert set(rates) <= {text.get_text() for text in plot_scores(fit, ax=Figure()).texts}
    assert re.findall(r"(\d+)\\% \\\\", to_latex(fit)) == [rate[:-1] for rate in rates]
    page.select_option("#group", label="age old")  # Groups have no such rate.
    assert "Both bad" not in page.locator("#leaderboard").inner_text()
