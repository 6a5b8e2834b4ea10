"""The peer of the study's load benchmark: a bare FastAPI service with one durable insert a vote.

It chooses no pair and checks nothing.
"""

import argparse
import secrets
import threading

import uvicorn
from fastapi import FastAPI
from sqlalchemy import text

from humaine.study.settings import Study
from humaine.study.storage.database import connect, locate


def create_app(study: Study) -> FastAPI:
    app, engine = FastAPI(), connect(locate(study))
    a, b = (item.name for item in study.items[:2])
    # SQLite's own wait for a lock is a sleep, which would be unfair to the peer.
    writers = threading.Semaphore(1 if engine.name == "sqlite" else 5)
    with engine.begin() as db:
        db.execute(text("CREATE TABLE votes (id TEXT PRIMARY KEY, ballot TEXT)"))

    @app.get("/health")
    async def health() -> dict:
        return {}

    @app.post("/api/assignments")
    async def ask(body: dict) -> dict:
        return {"id": secrets.token_hex(8), "a": a, "b": b}

    @app.post("/api/assignments/{id}/votes")
    def vote(id: str, body: dict) -> dict:
        with writers, engine.begin() as db:
            db.execute(text("INSERT INTO votes VALUES (:id, :it)"), {"id": id, "it": str(body)})
        return {}

    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings")
    parser.add_argument("--port", type=int, required=True)
    options = parser.parse_args()
    uvicorn.run(create_app(Study.load(options.settings)), port=options.port, log_level="warning")
