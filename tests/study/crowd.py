"""Simulated raters on the API. Their HTTP is bare, so that the service gets the processor."""

import asyncio
import json
import math
import random
import re
import time
from dataclasses import dataclass, field

AGES = ("18-34", "35-54", "55+")


def cast(skills, a, b, rng):
    """A vote under Davidson's model, with ν = 0.3."""
    gap = skills[a] - skills[b]
    return rng.choices(("a", "tie", "b"), (math.exp(gap), 0.3, math.exp(-gap)))[0]


@dataclass
class Crowd:
    """Raters who ask and vote, each on a connection of their own, and retry until answered."""

    port: int
    token: str
    skills: dict[str, float]
    acknowledged: dict[str, tuple[str, str]] = field(default_factory=dict)  # id: rater, outcome
    latencies: list[float] = field(default_factory=list)
    retries: int = 0
    stopping: bool = False

    def run(self, raters, seconds, interval=0.0):
        """Each rater votes once an `interval`, or without pause. Returns the time taken."""

        async def everyone():
            async with asyncio.timeout(seconds + 120), asyncio.TaskGroup() as group:
                for number in range(raters):
                    group.create_task(self._rate(number, start, start + seconds, interval))

        start = time.monotonic()
        asyncio.run(everyone())
        return time.monotonic() - start

    async def _rate(self, number, due, end, interval):
        rater, line = f"rater-{number}", []
        rng = random.Random(f"{rater} {interval}")
        due += rng.random() * interval
        while due < end and not self.stopping:
            # A request's wait runs from when it was due, so falling behind cannot hide a stall.
            await asyncio.sleep(max(0, due - time.monotonic()))
            asking = {"rater": rater, "groups": {"age": AGES[number % 3]}}
            pair = await self._post(line, "/api/assignments", asking, due)
            outcome = cast(self.skills, pair["a"], pair["b"], rng)
            ballot = {"rater": rater, "votes": {"overall": outcome}}
            await self._post(line, f"/api/assignments/{pair['id']}/votes", ballot, time.monotonic())
            assert pair["id"] not in self.acknowledged, "a vote was acknowledged, then lost"
            self.acknowledged[pair["id"]] = (rater, outcome)
            due = due + interval if interval else time.monotonic()
        for writer in line[1:]:
            writer.close()

    async def _post(self, line, path, body, since):
        text = json.dumps(body)
        request = (
            f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n{text}"
        )
        while True:
            status, answer = await self._exchange(line, request.encode())
            if status not in (None, 503):
                assert status == 200, answer
                self.latencies.append(time.monotonic() - since)
                return json.loads(answer)
            self.retries += 1
            await asyncio.sleep(0.25)

    async def _exchange(self, line, request):
        try:
            if not line:
                line += await asyncio.open_connection("127.0.0.1", self.port)
            reader, writer = line
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            length = int(re.search(rb"content-length: (\d+)", head)[1])
            return int(head[9:12]), await reader.readexactly(length)
        except (OSError, asyncio.IncompleteReadError):
            if line:
                line[1].close()
            line.clear()
            return None, b""
