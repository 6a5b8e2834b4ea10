"""A study served in the test's own process, and people who use it."""

import html
import json
import re
from contextlib import contextmanager
from threading import Thread

import uvicorn
from fastapi.testclient import TestClient
from sqlalchemy import select

from humaine.study import export, server
from humaine.study.settings import Study
from humaine.study.storage import schema
from humaine.study.storage.database import reading
from humaine.study.web import create_app
from tests.study.service import NAMES, eventually

AGE = {"axis": "age", "text": "How old are you?", "options": ["18-34", "55+"]}
MESSAGES = (
    "How do I bake bread?",
    "Which flour is best for it?",
    "How long should it rise?",
    "Can I freeze the dough?",
)
GIBBERISH = "asdf qwer zxcv uiop"


def pid(number):
    return f"{number:024x}"


def link(number, study="study1"):
    return f"/?PROLIFIC_PID={pid(number)}&STUDY_ID={study}&SESSION_ID=session{number}"


def talking(url, names=NAMES, **endpoint):
    """Settings for conversations with models at `url`."""
    endpoint = {"base_url": url, "retries": 0} | endpoint
    items = [{"name": name, "endpoint": {"model": f"lab/{name}-chat"} | endpoint} for name in names]
    return {"mode": "conversation", "comparisons": 1, "items": items}


class Site:
    def __init__(self, settings):
        self.study = Study.load(settings)
        server.prepare(self.study)
        self.app = create_app(self.study)
        self.store = self.app.state.store
        self.client = TestClient(self.app, "http://127.0.0.1", follow_redirects=False)
        self.tokens = {role: key.secret for role, key in vars(self.app.state.keys).items()}

    def __enter__(self):
        self.client.__enter__()
        return self

    def __exit__(self, *error):
        self.client.__exit__(*error)

    def call(self, method, path, role="researcher", **options):
        headers = {"Authorization": f"Bearer {self.tokens[role]}"}
        return self.client.request(method, path, headers=headers, **options)

    def ask(self, rater, **groups):
        return self.call("POST", "/api/assignments", "api", json={"rater": rater, "groups": groups})

    def vote(self, rater, id, outcome="a", **votes):
        ballot = {"rater": rater, "votes": votes or {"overall": outcome}}
        return self.call("POST", f"/api/assignments/{id}/votes", "api", json=ballot)

    def rate(self, rater, outcome="a", **groups):
        pair = self.ask(rater, **groups).json()
        assert self.vote(rater, pair["id"], outcome).status_code == 200
        return pair

    def consent(self, link="/", **groups):
        """Agree, in a browser that has never been here."""
        self.client.cookies.clear()
        answers = {f"group-{axis}": group for axis, group in groups.items()}
        return self.client.post(link, data={"consent": "yes"} | answers)

    def join(self, link="/", **groups):
        return Participant(self.client, self.consent(link, **groups).headers["location"])

    def decide(self, name, removed):
        return self.call("POST", "/dashboard/participants", data={"name": name, "removed": removed})

    def statuses(self):
        return [row.status for row in sorted(self.rows("raters"))]

    def dashboard(self):
        return words(self.call("GET", "/dashboard").text)

    def rows(self, table):
        with reading(self.store.engine) as db:
            return db.execute(select(getattr(schema, table))).all()

    def votes(self):
        with reading(self.store.engine) as db:
            return export.votes(db, self.study)


@contextmanager
def listening(service):
    """Serve on the service's port from a thread, which saves a new process its imports."""
    service.site = Site(service.settings)
    app = service.site.app
    options = {"log_config": None, "access_log": False, "timeout_graceful_shutdown": 10}
    running = uvicorn.Server(uvicorn.Config(app, host="127.0.0.1", port=service.port, **options))
    thread = Thread(target=running.run)
    thread.start()
    try:
        eventually(lambda: running.started or not thread.is_alive())
        yield service
    finally:
        running.should_exit = True
        thread.join()


def words(page):
    """A page's text, without tags."""
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


class Participant:
    def __init__(self, client, address):
        self.client, self.address = client, address

    def page(self):
        return self.client.get(self.address).text

    def reads(self):
        return words(self.page())

    def here(self):
        """The address of the assignment on the page."""
        return re.search(r'action="(/p/\w+/\w+)/', self.page())[1]

    def vote(self, outcome="a", here=None):
        return self.client.post(f"{here or self.here()}/votes", data={"vote-overall": outcome})

    def finish(self):
        while 'id="ballot"' in self.page():
            self.vote()
        return self.page()

    def give_up(self):
        return self.client.post(f"{self.here()}/give-up")

    def send(self, text, **more):
        if 'name="topic"' in self.page():
            self.client.post(f"{self.here()}/topic", data={"topic": "Anything you like"})
        after = int(re.search(r'data-after="(\d+)"', self.page())[1])
        body = {"text": text, "after": after} | more
        return self.client.post(f"{self.here()}/messages", json=body)

    def say(self, text, **more):
        """Send a message, and return what each side streamed."""
        response = self.send(text, **more)
        assert response.status_code == 200, response.text
        replies = {}
        for piece in map(json.loads, response.text.splitlines()):
            replies[piece["side"]] = replies.get(piece["side"], "") + piece["text"]
        return replies
