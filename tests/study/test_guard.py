import re
from itertools import product
from types import SimpleNamespace

import pytest

from humaine.errors import InputError
from humaine.study.web import api, dashboard, guard, sessions
from tests.study.service import NAMES

PRIVATE = [
    (method, re.sub("{.*?}", "1", route.path))
    for route in (*api.router.routes, *dashboard.router.routes)
    for method in route.methods
    if route.path != "/sign-in"
]


def sign_in(site):
    return site.client.post("/sign-in", data={"token": site.tokens["researcher"]})


def test_no_private_route_opens_without_a_token(serve):
    site = serve()
    offers = ["", "Bearer", "Bearer ", "Bearer wrong", "Basic YTpi", "Bearer é"]
    assert len(PRIVATE) >= 12
    for offer, (method, path) in product(offers, PRIVATE):
        headers = {
            "Authorization": offer.encode(),
            "Cookie": f"{sessions.SESSION_COOKIE}=9999999999.00",
        }
        response = site.client.request(method, path, headers=headers, content=b"{")
        assert response.status_code == 401, (offer, path)
        assert not any(name in response.text for name in NAMES)


def test_the_api_token_only_collects(serve):
    site = serve()
    opened = {path for method, path in PRIVATE if site.call(method, path, "api").status_code != 401}
    assert opened == {"/api/assignments", "/api/assignments/1", "/api/assignments/1/votes"}
    assert site.client.post("/sign-in", data={"token": site.tokens["api"]}).status_code == 401


def test_a_session_needs_its_proof_to_change_anything(serve):
    site = serve()
    cookie = sign_in(site).headers["set-cookie"]
    page = site.client.get("/dashboard").text
    assert site.tokens["researcher"] not in cookie + page
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    pause = {"name": NAMES[0], "paused": "True"}
    refused = site.client.post("/dashboard/pause", data=pause)
    assert refused.status_code == 403 and "nothing was changed" in refused.text
    address = re.search(r'action="(/dashboard/pause\S+)"', page)[1]
    assert site.client.post(address, data=pause).status_code == 303
    assert [row.name for row in site.rows("items") if row.paused] == [NAMES[0]]


def test_a_session_ends(serve, monkeypatch):
    site = serve()
    monkeypatch.setattr(sessions, "SESSION_SECONDS", -1)
    sign_in(site)
    assert site.client.get("/dashboard").status_code == 401


def test_signing_out_ends_that_session_on_every_worker(serve, database):
    site, other = serve(database=database), serve(database=database)
    ended, kept = ({"Cookie": sign_in(site).headers["set-cookie"].split(";")[0]} for _ in "12")
    page = other.client.get("/dashboard", headers=ended).text
    site.client.post(re.search(r'action="(/dashboard/sign-out\S+)"', page)[1], headers=ended)
    assert other.client.get("/dashboard", headers=ended).status_code == 401
    assert other.client.get("/dashboard", headers=kept).status_code == 200


def test_signing_out_works_from_an_older_tab(serve):
    site = serve()
    sign_in(site)
    older = site.client.get("/dashboard").text
    cookie = {"Cookie": sign_in(site).headers["set-cookie"].split(";")[0]}
    site.client.post(re.search(r'action="(/dashboard/sign-out\S+)"', older)[1])
    assert site.client.get("/dashboard", headers=cookie).status_code == 401


def test_cookies_keep_to_tls(serve):
    site = serve()
    signed = site.client.post(
        "https://127.0.0.1/sign-in", data={"token": site.tokens["researcher"]}
    )
    assert "Secure" in signed.headers["set-cookie"]


def test_tokens_are_private_files_unless_the_environment_has_them(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("HUMAINE_API_TOKEN", "from-the-environment")
    first, second = serve(), serve()
    assert first.tokens == second.tokens
    assert first.tokens["api"] == "from-the-environment"
    assert [file.name for file in tmp_path.glob("*.token")] == ["researcher.token"]
    assert {
        (tmp_path / name).stat().st_mode & 0o077 for name in ("researcher.token", "study.db")
    } == {0}


@pytest.mark.parametrize("weak", ["", "short"])
def test_a_weak_token_is_refused(serve, monkeypatch, weak):
    monkeypatch.setenv("HUMAINE_RESEARCHER_TOKEN", weak)
    with pytest.raises(InputError, match="HUMAINE_RESEARCHER_TOKEN must be 16 or more"):
        serve()


def test_each_kind_of_sender_has_its_own_rate(serve, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(guard, "time", clock)
    rates = {"participant": 3, "address": 9, "api": 2}
    site = serve(limits={f"{kind}_requests_per_minute": rate for kind, rate in rates.items()})
    eager, calm = site.join(), site.join()
    assert [site.client.get(eager.address).status_code for _ in range(4)] == [200] * 3 + [429]
    assert site.client.get(calm.address).status_code == 200
    guesses = [site.client.post("/sign-in", data={"token": "x"}).status_code for _ in range(4)]
    assert guesses == [401] * 3 + [429]
    assert [site.ask("r1").status_code for _ in range(3)] == [200, 200, 429]
    clock.monotonic = lambda: 61
    assert site.client.get(eager.address).status_code == 200


@pytest.mark.parametrize("path", ["/", "/api/assignments"])
def test_a_large_body_is_refused_without_a_stated_length(serve, path):
    site = serve()
    headers = {"Authorization": f"Bearer {site.tokens['api']}"}
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    response = site.client.post(path, headers=headers, content=iter([b"a" * 100_000] * 3))
    assert response.status_code == 413
    assert "256,000 bytes" in response.text
