"""Steps on items: those of the settings file, and those added or paused while the study runs."""

import hashlib
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, exists, func, insert, select, update

from humaine.errors import InputError
from humaine.pairing import Added, Paused, Resumed
from humaine.pairing.settings import MAX_ITEMS
from humaine.study.assignments import VOTED, showing, withdraw
from humaine.study.images import clean_image
from humaine.study.refusals import Refusal
from humaine.study.settings import Item, Study
from humaine.study.storage import Work
from humaine.study.storage.schema import assignments, items, raters
from humaine.tables.labels import label_key


def catalogue(db: Connection, names: Iterable[str] | None = None) -> dict[str, Item]:
    """The items by name: all of them, or those named."""
    query = select(items.c.name, items.c.settings).order_by(items.c.id)
    if names is not None:
        query = query.where(items.c.name.in_(names))
    return {row.name: Item.model_validate(row.settings) for row in db.execute(query)}


def listed(db: Connection) -> list[Row[Any]]:
    """Each item's name, whether it is paused and for what outage, and its origin."""
    query = select(items.c.name, items.c.paused, items.c.outage, items.c.origin)
    return list(db.execute(query.order_by(items.c.id)))


def paused(db: Connection, names: Iterable[str] | None = None) -> dict[str, str | None]:
    """The paused items, of all or of those named, each with its outage if that is why."""
    query = select(items.c.name, items.c.outage).filter_by(paused=True)
    if names is not None:
        query = query.where(items.c.name.in_(names))
    return {row.name: row.outage for row in db.execute(query)}


def row_of(study: Study, item: Item, image: bytes | None = None) -> dict[str, Any]:
    """An item as it is stored. An image is known by the hash of its file, not by its name."""
    settings = item.model_dump(mode="json", exclude_unset=True)
    if item.image is not None:
        image = (study.folder / item.image).read_bytes() if image is None else image
        settings["image"] = hashlib.sha256(image).hexdigest()
        image = clean_image(image, item.image)
    return {"name": item.name, "settings": settings, "image": image}


def adopt(work: Work, rows: list[dict[str, Any]]) -> list[str]:
    """Make the stored items follow the settings file. Returns the names that left the file."""
    before = catalogue(work.db)
    origins = {row.name: row.origin for row in listed(work.db)}
    names = {row["name"] for row in rows}
    for name in work.pairs.active:
        if origins.get(name, "file") != "file" and name not in names:
            _check_showable(work.study, before[name])
    changed = [
        row["name"]
        for row in rows
        if row["name"] in before
        and _shown(before[row["name"]]) != _shown(Item.model_validate(row["settings"]))
    ]
    for name in changed:
        _check_no_votes(work, name)
    for name in changed:
        withdraw(work, showing(name))
    for row in rows:
        if row["name"] not in before:
            _insert(work, row, "file")
            continue
        work.db.execute(update(items).filter_by(name=row["name"]).values(**row, origin="file"))
        if origins[row["name"]] == "dropped":
            set_paused(work, row["name"], False)
    gone = [name for name, origin in origins.items() if origin == "file" and name not in names]
    for name in gone:
        set_paused(work, name, True)
        work.db.execute(update(items).filter_by(name=name).values(origin="dropped"))
    return gone


def _shown(item: Item) -> tuple[object, ...]:
    """What makes an item what it is. Its address, key and limits are free to change."""
    served = item.endpoint
    return item.text, item.image, served and (served.model, served.system, served.temperature)


def _check_no_votes(work: Work, name: str) -> None:
    """Votes on two different things must not be pooled under one name."""
    voted_on = exists().where(
        showing(name), VOTED, assignments.c.rater == raters.c.id, raters.c.source != "preview"
    )
    if work.db.scalar(select(voted_on)):
        raise Refusal(
            409,
            f"The item {name!r} has votes, so its text, image, model, system message and "
            "temperature cannot change. Give it a new name or, if those votes were a trial, start "
            "again with a new database.",
        )


def add(work: Work, row: dict[str, Any]) -> None:
    """Bring in a new item, as made by `row_of`."""
    if label_key(row["name"]) in map(label_key, work.pairs.items):
        raise Refusal(409, "The study already has an item of that name.")
    if len(work.pairs.items) >= MAX_ITEMS:
        raise Refusal(409, f"A study can have at most {MAX_ITEMS:,} items.")
    _insert(work, row, "added")


def add_once(work: Work, row: dict[str, Any]) -> None:
    """As `add`, for a form: a double click sends the same item twice, which is no fault."""
    stored = select(items.c.settings).filter_by(name=row["name"], origin="added")
    if work.db.scalar(stored) != row["settings"]:
        add(work, row)


def correct(work: Work, row: dict[str, Any]) -> None:
    """Replace an item that was added while the study ran."""
    name = row["name"]
    if work.db.scalar(select(items.c.origin).filter_by(name=name)) != "added":
        raise Refusal(
            404, "That item was not added on the dashboard, so correct it in the settings file."
        )
    if _shown(catalogue(work.db, [name])[name]) != _shown(Item.model_validate(row["settings"])):
        _check_no_votes(work, name)
        withdraw(work, showing(name))
    work.db.execute(update(items).filter_by(name=name).values(**row))


def _insert(work: Work, row: dict[str, Any], origin: str) -> None:
    work.db.execute(insert(items).values(**row, origin=origin, paused=False))
    work.log(Added(row["name"]))


def set_paused(work: Work, name: str, paused: bool, outage: str | None = None) -> None:
    """Keep an item out of new pairs, or let it back in. Pairs in progress can still be voted on."""
    item = catalogue(work.db, [name]).get(name)
    if item is None:
        raise Refusal(404, "The study has no item of that name.")
    if not paused:
        _check_showable(work.study, item)
    state = {"paused": paused, "outage": outage, "outage_since": work.now if outage else None}
    work.db.execute(update(items).filter_by(name=name).values(**state))
    work.log(Paused(name) if paused else Resumed(name))


def begin_outage(work: Work, name: str, why: str) -> None:
    """Pause a model that is down. One that the researcher paused stays theirs to resume."""
    if not paused(work.db, [name]):
        set_paused(work, name, True, outage=why)


def end_outage(work: Work, name: str) -> None:
    """Resume a model that answers again, unless the researcher has paused it meanwhile."""
    if paused(work.db, [name]).get(name):
        set_paused(work, name, False)


def down(db: Connection) -> list[Item]:
    """The models that are paused for an outage."""
    return list(catalogue(db, [name for name, why in paused(db).items() if why]).values())


def awaits_a_model(work: Work) -> bool:
    """Whether no pair is left because of an outage, which is young enough to wait out."""
    if len(work.pairs.active) >= 2:
        return False
    latest = work.db.scalar(select(func.max(items.c.outage_since)))
    return latest is not None and work.now < latest + work.study.conversation.wait_seconds


def _check_showable(study: Study, item: Item) -> None:
    try:
        study.check_item(item)
    except InputError as error:
        raise Refusal(422, f"In a study of {study.mode}, {error}.") from None


def served_like(study: Study, item: Item) -> str | None:
    """The item of the settings file whose endpoint an added model took."""
    alike = (
        listed.name
        for listed in study.items
        if item.endpoint and listed.endpoint
        if listed.endpoint.updated(model=item.endpoint.model) == item.endpoint
    )
    return next(alike, None)


def new_item(
    study: Study,
    name: str,
    *,
    text: str | None = None,
    image: str | None = None,
    model: str | None = None,
    like: str | None = None,
    aliases: Iterable[str] = (),
) -> Item:
    """An item described in a request.

    A model takes the endpoint of the item `like`, from the settings file. Were a request to name
    an address and a key's variable, it could have any secret of this machine sent anywhere.
    """
    fields: dict[str, Any] = {"name": name, "text": text or None, "image": image or None}
    if study.mode == "conversation":
        endpoint = next((item.endpoint for item in study.items if item.name == like), None)
        if endpoint is None or not model or model.isspace():
            raise Refusal(
                422,
                "Give the model's id, and an item in the settings file with the same endpoint.",
            )
        fields |= {"endpoint": endpoint.updated(model=model.strip()), "aliases": tuple(aliases)}
    item = Item.parse(fields, "the new item")
    _check_showable(study, item)
    return item
