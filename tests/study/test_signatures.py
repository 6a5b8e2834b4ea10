import time

from tests.study.prolific import new_key
from tests.study.site import link, pid


def opened(site, address):
    site.client.cookies.clear()
    return site.client.get(address, follow_redirects=True)


def test_a_signed_link_outlasts_its_token_and_opens_only_its_own_ids(serve, keys):
    site = serve(prolific={"signed": keys.settings})
    form = opened(site, keys.signed(link(1))).url
    assert "prolific_token" not in str(form)
    assert site.consent(str(form).replace(pid(1), pid(2))).status_code == 403
    person = site.join(form)
    late = keys.signed(link(1), exp=time.time() - 600)
    assert opened(site, late).url.path == person.address
    # Prolific's word is enough for someone who comes back in another session.
    assert opened(site, keys.signed(f"{link(1)}-again")).url.path == person.address
    assert keys.fetches == 1


def test_any_other_link_is_refused(serve, keys):
    site, one = serve(prolific={"signed": keys.settings}), link(1)
    links = [
        one,
        f"{one}&prolific_token=a.b.c",
        f"{one}&prolific_token={keys.token(link(2))}",
        f"{one}&prolific_token={keys.token(link(1, 'study2'))}",
        keys.signed(one, exp=time.time() - 600),
        keys.signed(one, exp=None),
        keys.signed(one, aud="https://another.example.org/"),
        keys.signed(one, workspace="theirs"),
        keys.signed(one, key=new_key()),
        keys.signed(one, kid="two"),
        keys.signed(one, key="", algorithm="none"),
        keys.signed(one, key="a shared secret of sufficient length", algorithm="HS256"),
    ]
    for address in links:
        assert opened(site, address).status_code == site.consent(address).status_code == 403
    assert not site.rows("raters")
    assert opened(site, "/?PROLIFIC_PID=trial").status_code == 200


def test_without_the_keys_a_participant_is_asked_to_try_again(serve, keys):
    site = serve(prolific={"signed": keys.settings})
    keys.status = 500
    assert opened(site, keys.signed(link(1))).status_code == 503
    keys.status = 200
    assert opened(site, keys.signed(link(1))).status_code == 200


def test_those_who_are_enrolled_do_not_need_the_keys(serve, keys):
    site = serve(prolific={"signed": keys.settings})
    person = site.join(opened(site, keys.signed(link(1))).url)
    keys.status = 500
    site = serve(prolific={"signed": keys.settings})  # It has fetched no key yet.
    assert opened(site, keys.signed(link(1))).url.path == person.address
    assert opened(site, keys.signed(f"{link(1)}-guessed")).status_code == 503
