import pytest

from humaine.report import render_report
from tests.browser import PHONE, browser, open_page, scrolls_sideways  # noqa: F401
from tests.report.names import AWKWARD

pytestmark = pytest.mark.service


@pytest.fixture
def report(open_page, tmp_path):  # noqa: F811
    def open_(fit, **options):
        path = tmp_path / "report.html"
        path.write_text(render_report(fit), encoding="utf-8")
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
    page.set_viewport_size({"width": 690, "height": 1000})  # A4, inside its margins.
    page.emulate_media(media="print")
    assert not scrolls_sideways(page)
    assert not page.locator("#switches").is_visible()
    for part in ("#board", "#slopes", "#map", "#methods"):
        assert page.locator(part).is_visible()


def test_with_no_groups(report, plain):
    page = report(plain)
    assert items(page) == plain.leaderboard()["item"].tolist()
    assert not page.locator("#switches").is_visible()


def test_without_javascript_the_leaderboards_are_still_there(report, fit):
    page = report(fit, java_script_enabled=False)
    shown = page.locator("noscript tbody th:visible").all_text_contents()
    assert shown == fit.leaderboard()["item"].tolist()
