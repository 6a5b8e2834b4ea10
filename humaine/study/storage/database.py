"""Opening and migrating a database. All that differs between SQLite and PostgreSQL is here."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from humaine.errors import InputError
from humaine.study.settings import Study

URL_VARIABLE = "HUMAINE_DATABASE_URL"
VERSION_TABLE = "humaine_version"
_LOCK = int.from_bytes(b"humaine")

_SQLITE_SETUP = (
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = FULL",  # An acknowledged vote is on the disk, not only in its cache.
    "PRAGMA foreign_keys = ON",
    "PRAGMA secure_delete = ON",
    "PRAGMA cache_size = -65536",
)
# A peer that vanishes without closing its socket must not hold a request for ever.
_POSTGRESQL_TIMEOUTS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
}


def locate(study: Study) -> URL:
    """Where the study is stored. The environment wins over the settings."""
    from_environment = os.environ.get(URL_VARIABLE)
    place = from_environment or study.database
    try:
        # A mistyped URL, or libpq's "host=... dbname=...", must not become a new SQLite file.
        a_file = not re.search("://|^postgres(ql)?:|(host|dbname|service) *=", place)
        url = URL.create("sqlite", database=place) if a_file else make_url(place)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() == "sqlite" and url.database:
        return URL.create("sqlite", database=str(study.folder / url.database))
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError("The database must be a file's name, or postgresql://USER@HOST/NAME.")
    if not from_environment and (url.password or "password" in url.query):
        raise InputError(
            f"{study.path.name} holds the database's password. Take it out and set PGPASSWORD, "
            f"or put the whole URL in {URL_VARIABLE}."
        )
    return url.set(drivername="postgresql+psycopg")


def describe(url: URL) -> str:
    """Which database this is, without its password."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return URL.create(
        "postgresql", host=url.host, port=url.port, database=url.database
    ).render_as_string()


def connect(url: URL) -> Engine:
    """An engine whose errors quote no participant's data."""
    if url.get_backend_name() == "postgresql":
        return create_engine(
            url, hide_parameters=True, pool_pre_ping=True, connect_args=_POSTGRESQL_TIMEOUTS
        )
    Path(str(url.database)).touch(mode=0o600)
    options = {"timeout": 30, "isolation_level": None}
    engine = create_engine(url, hide_parameters=True, paramstyle="named", connect_args=options)

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _: Any) -> None:
        for pragma in _SQLITE_SETUP:
            connection.execute(pragma)

    return engine


@contextmanager
def writing(engine: Engine) -> Iterator[Connection]:
    """A transaction that holds the study's lock: workers write one at a time."""
    with engine.begin() as db:
        if engine.name == "sqlite":
            db.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            # The timeout frees the lock of a worker that froze, or whose machine is gone.
            db.exec_driver_sql(
                "SELECT set_config('idle_in_transaction_session_timeout', '60s', true),"
                f" pg_advisory_xact_lock({_LOCK})"
            )
        yield db


@contextmanager
def reading(engine: Engine) -> Iterator[Connection]:
    """A view of one moment, which holds up no writer."""
    with engine.begin() as db:
        snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
        db.exec_driver_sql("BEGIN" if engine.name == "sqlite" else snapshot)
        yield db


def scrub(engine: Engine) -> None:
    """Let go of the old copies of deleted rows."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        sqlite = engine.name == "sqlite"
        db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)" if sqlite else "VACUUM")


def cause(error: Exception) -> str:
    """A database's complaint in one line, without the statement."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]


def migrate(engine: Engine) -> None:
    """Create the tables, or bring them up to date, all or nothing."""
    config = Config()
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    try:
        with writing(engine) as db:
            _check_version(db, known)
            config.attributes.update(connection=db, version_table=VERSION_TABLE)
            command.upgrade(config, "head")
    except DBAPIError as error:
        raise InputError(f"Cannot open the study's database: {cause(error)}.") from None


def _check_version(db: Connection, known: set[str]) -> None:
    context = MigrationContext.configure(db, opts={"version_table": VERSION_TABLE})
    version = context.get_current_revision()
    if version is None and inspect(db).get_table_names():
        raise InputError(
            "The database holds tables that are not a study's. Give the study one of its own."
        )
    if version is not None and version not in known:
        raise InputError(
            f"The database has version {version}, from a newer humaine. Upgrade humaine to open it."
        )
