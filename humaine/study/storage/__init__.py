"""Where a study is kept: SQLite or PostgreSQL, written in durable transactions."""

from humaine.study.storage.store import Store, Work

__all__ = ["Store", "Work"]
