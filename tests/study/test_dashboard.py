import pytest

from humaine.study import raters, upkeep
from humaine.study.refit import refit
from tests.study.service import NAMES, eventually
from tests.study.site import AGE, link, words


def fit_now(site):
    assert site.store.do(upkeep._claim, "lease")
    refit(site.study, "lease", "basis")
    site.store.do(upkeep._hold, "lease", 0)


def favour_the_first(site, raters=12):
    for rater in range(raters):
        for _ in range(6):
            pair = site.ask(f"rater-{rater}", age=AGE["options"][rater % 2]).json()
            site.vote(f"rater-{rater}", pair["id"], "a" if pair["a"] < pair["b"] else "b")


def test_progress_by_group(serve, database):
    site = serve(database=database, questions=[AGE], quotas={"age": {"55+": 10}})
    assert "No votes yet" in site.dashboard()
    site.join(link(1), age="55+").finish()
    site.join(link(2), age="55+").vote()
    site.join("/?PROLIFIC_PID=preview", age="55+").vote()
    site.rate("r1", team="red")
    for row in ("Everyone 3 1 4", "age: 18-34 0 0 0", "age: 55+ 2 1 3 2 of 10", "team: red 1 0 1"):
        assert row in site.dashboard()


def test_the_report_follows_the_votes_by_itself(serve, monkeypatch, tmp_path):
    monkeypatch.setattr(upkeep, "FIT_NICENESS", 0)  # or a busy machine would never get round to it
    site = serve(questions=[AGE], report={"refit_seconds": 0})
    favour_the_first(site)
    # Votes so one-sided would be sent to the sampler, which is slow and is tested elsewhere.
    (tmp_path / "spec.toml").write_text('engine = "laplace"\n')
    site = serve(questions=[AGE], report={"refit_seconds": 600, "spec": "spec.toml"})
    eventually(lambda: site.rows("report")[0].lease)
    assert site.ask("meanwhile").is_success and "on its way" in site.dashboard()
    (stored,) = eventually(lambda: [row for row in site.rows("report") if row.basis or row.problem])
    assert stored.problem is None
    assert [row["item"] for row in stored.leaderboard] == list(NAMES)
    assert all(text in site.dashboard() for text in ("From 72 comparisons", ">99%", "<1%"))
    report = site.call("GET", "/dashboard/report")
    assert NAMES[0] in report.text and "By age" in report.text
    assert report.headers["content-security-policy"].startswith("sandbox")
    assert not site.store.do(upkeep._claim, "another worker")
    assert site.store.do(lambda work: upkeep._news(work.db, work.study)) is None
    site.rate("meanwhile")
    assert site.store.do(lambda work: upkeep._news(work.db, work.study))


def test_a_participant_who_guesses_is_listed_for_the_researcher_alone(serve, monkeypatch, tmp_path):
    monkeypatch.setattr("humaine.report.render_report", lambda fit: "the report")
    (tmp_path / "spec.toml").write_text('engine = "laplace"\n')
    report = {"refit_seconds": 0, "public": True, "spec": "spec.toml"}
    site = serve(questions=[AGE], report=report, pairing={"policy": "uniform"})
    favour_the_first(site, raters=24)
    for turn in range(30):
        pair = site.ask("tosser", age=AGE["options"][0]).json()
        site.vote("tosser", pair["id"], "a" if (pair["a"] < pair["b"]) == turn % 2 else "b")
    fit_now(site)
    (stored,) = site.rows("report")
    assert [row["rater_id"] for row in stored.careless] == ["tosser"]
    assert stored.careless[0]["p_careless"] > 0.5
    assert "backwards tosser 30 " in site.dashboard().split("Votes to review")[1]
    assert "tosser" not in site.call("GET", "/leaderboard").text


def test_a_graded_study_has_a_live_leaderboard(serve, monkeypatch):
    monkeypatch.setattr("humaine.report.render_report", lambda fit: "the report")
    site = serve(grades={"overall": 4})
    for _ in range(24):
        pair = site.ask("r1").json()
        site.vote("r1", pair["id"], 2 if pair["a"] < pair["b"] else -2)
    fit_now(site)
    assert [row["item"] for row in site.rows("report")[0].leaderboard] == list(NAMES)


def test_swapping_who_is_removed_is_news(serve):
    def basis(first, second):
        for rater, status in enumerate((first, second), start=1):
            site.store.do(raters.set_status, rater, status)
        return site.store.do(lambda work: upkeep._news(work.db, work.study))

    site = serve()
    for rater in ("r1", "r2", "r3"):
        site.rate(rater)
    assert basis("removed", "active") != basis("active", "removed")


def test_a_study_too_young_to_fit_says_why_to_the_researcher_alone(serve):
    site = serve(report={"refit_seconds": 0, "public": True})
    for paused in (NAMES[:2], NAMES[2:]):
        for name in NAMES:
            site.call("PATCH", "/api/items", json={"name": name, "paused": name in paused})
        site.rate("r1")
    fit_now(site)
    assert "cannot be fitted yet" in site.dashboard()
    assert all(name in site.rows("report")[0].problem for name in NAMES)
    public = site.client.get("/leaderboard").text
    assert "too few votes" in public and NAMES[0] not in public


def test_the_public_leaderboard_waits_for_a_participant_to_finish(serve, monkeypatch):
    monkeypatch.setattr("humaine.report.render_report", lambda fit: "the report")
    site = serve(questions=[AGE], report={"refit_seconds": 0, "public": True})
    favour_the_first(site, raters=2)
    fit_now(site)
    person = site.join(age="55+")
    assert site.client.get("/leaderboard").status_code == 403
    person.finish()
    public = words(site.client.get("/leaderboard").text)
    assert f"1 {NAMES[0]}" in public
    assert "55+" not in public and "rater-" not in public
    assert serve().client.get("/leaderboard").status_code == 404


def test_erasing_drops_the_stored_fit_and_one_under_way(serve, monkeypatch):
    monkeypatch.setattr("humaine.report.render_report", lambda fit: "the report")
    site = serve()
    favour_the_first(site, raters=2)
    fit_now(site)
    assert site.call("GET", "/dashboard/report").text == "the report"
    assert site.store.do(upkeep._claim, "under way")
    site.store.do(raters.erase, "rater-0")
    refit(site.study, "under way", "basis")
    assert site.call("GET", "/dashboard/report").status_code == 404


@pytest.mark.parametrize(
    ("fields", "files", "cause"),
    [
        ({"name": "new"}, None, "either a text or an image"),
        ({"name": "new"}, {"image": ("x.png", b"<svg/>")}, "not a whole PNG"),
        ({"name": NAMES[0], "text": "Again."}, None, "already has"),
        ({"name": " ", "text": "Nameless."}, None, "name"),
    ],
)
def test_an_item_that_cannot_be_added_says_why(serve, fields, files, cause):
    site = serve()
    response = site.call("POST", "/dashboard/items", data=fields, files=files)
    assert response.is_client_error and cause in words(response.text)
    assert len(site.rows("items")) == len(NAMES)


def test_a_double_click_on_add_is_no_fault(serve, database):
    site = serve(database=database)

    def add(text):
        return site.call("POST", "/dashboard/items", data={"name": "new", "text": text})

    assert [add(text).status_code for text in ("One.", "One.", "Two.")] == [303, 303, 409]
    assert len(site.rows("items")) == len(NAMES) + 1
