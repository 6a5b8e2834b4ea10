"""Model servers on loopback: a scripted one, and a real small model as .ci/llm installs it."""

import os
import socket
import subprocess
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import pytest

from humaine.llm import Endpoint
from tests.llm.scripted import ScriptedServer

INSTALLED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "humaine-tests"
PROGRAM = INSTALLED / "llama.cpp-9222" / "bin" / "llama-server"
WEIGHTS = INSTALLED / "SmolLM2-135M-Instruct.gguf"


@pytest.fixture
def scripted(monkeypatch, tmp_path):
    # The server is plain HTTP, and each client would spend 80 ms on loading certificates.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    with ScriptedServer() as server:
        yield server


@dataclass(frozen=True)
class Llama:
    url: str
    model: str = "smollm2"

    def endpoint(self, **settings):
        return Endpoint(**{"base_url": self.url, "model": self.model, "max_tokens": 16} | settings)


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    """SmolLM2-135M-Instruct on llama-server: one thread, two slots of 2,048 tokens."""
    if not (PROGRAM.exists() and WEIGHTS.exists()):
        pytest.skip("llama-server or its model is absent: .ci/llm installs them")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --threads 1 --parallel 2 --ctx-size 4096 --offline"
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with log.open("w") as output:
        command = [PROGRAM, "--model", WEIGHTS, *options.split()]
        server = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + 120
        while not _healthy(port):
            if server.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"llama-server did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.1)
        yield Llama(f"http://127.0.0.1:{port}/v1")
    finally:
        server.kill()
        server.wait()


def _healthy(port):
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
