"""An OpenAI-compatible server on loopback that answers, and fails, as a test tells it to."""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from humaine.llm import Endpoint


@dataclass(frozen=True)
class Answer:
    text: str = ""
    finish: str = "stop"
    refusal: str | None = None
    delay: float = 0  # Seconds before the response.
    pause: float = 0  # Seconds between streamed words.
    break_after: int | None = None  # Words streamed before the connection drops.
    tokens: tuple[int, int] | None = (10, 5)


@dataclass(frozen=True)
class Fault:
    status: int
    message: str = "Something went wrong."
    code: str | None = None
    retry_after: float = 0.01


@dataclass(frozen=True)
class Raw:
    """A response in a provider's own shape: a JSON `body`, or for a stream its `events`."""

    body: object = None
    status: int = 200
    headers: dict | None = None
    events: list | None = None


@dataclass(frozen=True)
class Request:
    body: dict
    headers: dict
    path: str

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def last(self):
        return self.messages[-1]["content"]


class ScriptedServer(ThreadingHTTPServer):
    """Answers from `queue`, then from `script(request)`.

    An answer is text, a dict (sent as JSON text), an `Answer`, a `Fault`, a `Raw`, or bytes.
    """

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = lambda request: "Hello there."
        self.requests = []
        self.most_at_once = 0
        self.closing = threading.Event()
        self._queued = deque()
        self._at_once = 0
        self._lock = threading.Lock()

    def endpoint(self, model="scripted", **settings):
        return Endpoint(**{"base_url": self.url, "model": model, "retries": 0} | settings)

    def queue(self, *answers):
        self._queued.extend(answers)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            answer = self._queued.popleft() if self._queued else None
        answer = self.script(request) if answer is None else answer
        answer = json.dumps(answer) if isinstance(answer, dict) else answer
        answer = Answer(answer) if isinstance(answer, str) else answer
        self.closing.wait(getattr(answer, "delay", 0))
        with self._lock:
            self._at_once -= 1
        return answer

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # A client that timed out has hung up.
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionError
        if not re.fullmatch(r"(/v1|/openai/deployments/\w+)/chat/completions(\?.*)?", self.path):
            return self._fail(Fault(404, "No such route."))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(json.loads(sent), headers, self.path)
        answer = self.server.answer(request)
        if isinstance(answer, bytes):
            return self._send(200, answer)
        if isinstance(answer, Raw):
            if answer.events and request.body.get("stream"):
                events = "".join(f"data: {json.dumps(event)}\n\n" for event in answer.events)
                return self._send(200, events.encode(), {"Content-Type": "text/event-stream"})
            return self._send(answer.status, json.dumps(answer.body).encode(), answer.headers)
        if isinstance(answer, Fault):
            return self._fail(answer)
        if request.body.get("stream"):
            return self._stream(answer)
        message = {"role": "assistant", "content": answer.text, "refusal": answer.refusal}
        choice = {"index": 0, "message": message, "finish_reason": answer.finish}
        return self._send(200, json.dumps({"choices": [choice], "usage": _usage(answer)}).encode())

    def _fail(self, fault):
        body = json.dumps({"error": {"message": fault.message, "code": fault.code}}).encode()
        self._send(fault.status, body, {"Retry-After-Ms": 1000 * fault.retry_after})

    def _send(self, status, body, headers=None):
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, answer):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        field = "refusal" if answer.refusal else "content"
        words = re.findall(r"\s*\S+|\s+", answer.refusal or answer.text)
        for word in words[: answer.break_after]:
            self._event({"choices": [{"index": 0, "delta": {field: word}}]})
            self.server.closing.wait(answer.pause)
        if answer.break_after is None:
            self._event({"choices": [{"index": 0, "delta": {}, "finish_reason": answer.finish}]})
            self._event({"choices": [], "usage": _usage(answer)})
            self.wfile.write(b"data: [DONE]\n\n")

    def _event(self, data):
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *_):
        pass


def _usage(answer):
    return answer.tokens and dict(
        zip(("prompt_tokens", "completion_tokens"), answer.tokens, strict=True)
    )
