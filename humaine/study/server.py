"""Starting a study's service. Whatever can be refused is refused before it listens."""

import gc
import multiprocessing
import os
import re
import signal
import socket
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import uvicorn
from fastapi import FastAPI

from humaine.errors import HumaineWarning, InputError, listing
from humaine.study import items, texts, wording
from humaine.study.masking import spellings
from humaine.study.settings import Study
from humaine.study.storage import Store, Work
from humaine.study.web import create_app

_SETTINGS_VARIABLE = "_HUMAINE_STUDY"  # How a worker process finds its study.


def prepare(study: Study) -> None:
    """Check keys and images, migrate the database, and bring it in line with the file."""
    endpoints = [study.monitor.judge, *(item.endpoint for item in study.items)]
    for endpoint in filter(None, endpoints if study.mode == "conversation" else ()):
        endpoint.api_key()
    rows = [items.row_of(study, item) for item in study.items]
    with closing(Store(study)) as store:
        news = store.do(_adopt, rows)
    for message in (*news, *_cautions(study)):
        warnings.warn(message, HumaineWarning, stacklevel=2)


def _adopt(work: Work, rows: list[dict[str, Any]]) -> list[str]:
    """Take on the settings, and return what the researcher should hear of that."""
    wording.check(work)
    gone = items.adopt(work, rows)
    wording.record(work)
    news = [
        f"The {kind} text has changed. It is recorded as version {version}. The old one is kept."
        for kind, version in texts.record(work).items()
    ]
    if gone:
        news.append(
            f"These items are no longer in the settings, and so are paused: {listing(gone)}. "
            "Their votes still count."
        )
    if down := [item.name for item in items.down(work.db)]:
        news.append(f"Paused since they failed: {listing(down)}. Each resumes once it answers.")
    return news


def _cautions(study: Study) -> Iterator[str]:
    # An item called "A" would be found in every article.
    names = [name for item in study.items for name in (item.name, *item.aliases) if len(name) > 2]
    any_name = re.compile(spellings(names), re.IGNORECASE)
    named = [item.name for item in study.items if item.text and any_name.search(item.text)]
    if named and study.mode == "stimuli":
        yield f"Participants will read an item's name in the text of {listing(named)}."
    prolific = study.prolific
    if study.mode != "api" and not all(map(prolific.code, prolific.studies or [None])):
        yield (
            "Anyone who comes from Prolific will finish without a code. "
            "If you recruit there, set prolific.completion_code."
        )


def free_port(host: str, port: int) -> int:
    """Check that the address can be listened on. For port 0, choose one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as listener:
            return listener.getsockname()[1]
    except OSError as error:
        raise InputError(
            f"Cannot listen: {error.strerror}. Choose another --port or --host."
        ) from None


def serve(study: Study, host: str, port: int, workers: int) -> None:
    """Serve a prepared study until interrupted."""
    os.environ[_SETTINGS_VARIABLE] = str(study.path)
    uvicorn.run(
        "humaine.study.server:worker_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        log_level="warning",
        access_log=False,  # Addresses hold Prolific ids and participants' keys.
        server_header=False,
        timeout_keep_alive=130,  # Longer than proxies keep an idle connection.
        timeout_graceful_shutdown=10,
        timeout_worker_healthcheck=60,  # A busy machine must not get a sound worker killed.
    )


def worker_app() -> FastAPI:
    """The application of one worker process."""
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    app = create_app(Study.load(os.environ[_SETTINGS_VARIABLE]))
    gc.freeze()  # A full collection would walk every imported module while raters wait.
    return app


def _end_with(parent: multiprocessing.process.BaseProcess) -> None:
    """Give up the port when the service is killed, so that it can start again."""
    parent.join()
    signal.raise_signal(signal.SIGTERM)
