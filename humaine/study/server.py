"""Starting a study's service. Whatever can be refused is refused before it listens."""

import gc
import os
import socket
import warnings
from collections.abc import Iterator
from contextlib import closing

import uvicorn
from fastapi import FastAPI

from humaine.errors import HumaineWarning, InputError, listing
from humaine.study import items
from humaine.study.masking import Mask
from humaine.study.settings import Study
from humaine.study.storage import Store
from humaine.study.web import create_app

_SETTINGS_VARIABLE = "_HUMAINE_STUDY"  # How a worker process finds its study.


def prepare(study: Study) -> None:
    """Check keys and images, migrate the database, and bring its items in line with the file."""
    endpoints = [study.monitor.judge, *(item.endpoint for item in study.items)]
    for endpoint in filter(None, endpoints if study.mode == "conversation" else ()):
        endpoint.api_key()
    rows = [items.row_of(study, item) for item in study.items]
    with closing(Store(study)) as store:
        gone = store.do(items.adopt, rows)
    for message in _cautions(study, gone):
        warnings.warn(message, HumaineWarning, stacklevel=2)


def _cautions(study: Study, gone: list[str]) -> Iterator[str]:
    if gone:
        yield f"No longer in the settings, and so paused: {listing(gone)}. Their votes stay."
    mask = Mask(study.items)
    named = [item.name for item in study.items if item.text and mask.hide(item.text) != item.text]
    if named and study.mode == "stimuli":
        yield f"Participants will read an item's name in the text of {listing(named)}."
    prolific = study.prolific
    if (prolific.required or prolific.studies) and not all(
        map(prolific.code, prolific.studies or [None])
    ):
        yield "Participants from Prolific will finish without a code: set prolific.completion_code."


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
    app = create_app(Study.load(os.environ[_SETTINGS_VARIABLE]))
    gc.freeze()  # A full collection would walk every imported module while raters wait.
    return app
