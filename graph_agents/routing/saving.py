"""A router as a folder: router.safetensors, and history.sqlite beside it."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike, load_bundle, save_bundle
from graph_agents.routing.backbone import Backbone
from graph_agents.routing.knowledge import Knowledge, Snapshot
from graph_agents.routing.learned import Learned
from graph_agents.routing.memory.history import History
from graph_agents.routing.pool import Pool
from graph_agents.routing.roles import Role
from graph_agents.vectors.embedding import Embedder

logger = logging.getLogger(__name__)

HISTORY_FILE = "history.sqlite"


def save(knowledge: Knowledge, folder: PathLike) -> None:
    """Models are not saved, so neither are their keys."""
    if knowledge.history.tenant:
        raise InputError("Save the router that this tenant's was made from: it holds every tenant.")
    pool, learned = knowledge.now
    trained, arrays = learned.to_saved() if learned else (None, {})
    settings = {
        "embedding": knowledge.embedder.signature,
        "backbones": [_described(backbone) for backbone in pool.backbones.values()],
        "roles": [asdict(role) for role in pool.roles.values()],
        "default": pool.default,
        "transductive": knowledge.transductive,
        "history": {
            name: getattr(knowledge.history, name) for name in ("max_queries", "keep_text")
        },
        "learned": trained,
    }
    # Both files are written before either is replaced, so a failure leaves the old pair.
    with knowledge.history.copied_to(Path(folder, HISTORY_FILE)):
        save_bundle(folder, "router", settings, arrays)


def load(folder: PathLike, backbones: Sequence[Backbone] | None, embedder: Embedder) -> Knowledge:
    """`backbones`, if given, are the new pool. What one leaves out is taken as saved."""
    settings, arrays = load_bundle(folder, "router")
    embedder.check(settings["embedding"], f"The router in {folder}")
    roles, default = [Role(**role) for role in settings["roles"]], settings["default"]
    saved = pool = Pool.of([Backbone(**each) for each in settings["backbones"]], roles, default)
    if backbones is not None:
        if unknown := [new.name for new in backbones if new.name not in saved.backbones]:
            logger.warning("New backbones %s: the saved ones are %s.", unknown, [*saved.backbones])
        merged = [_merged(new, saved.backbones.get(new.name)) for new in backbones]
        pool = Pool.of(merged, roles, default if default in (b.name for b in merged) else None)

    learned = settings["learned"] and Learned.from_saved(settings["learned"], arrays)
    history = History(Path(folder, HISTORY_FILE), **settings["history"])
    knowledge = Knowledge(Snapshot(pool, learned), history, embedder, settings["transductive"])
    knowledge.folder = folder
    prices = ({name: b.price for name, b in each.backbones.items()} for each in (saved, pool))
    if next(prices) == next(prices):
        return knowledge.open()
    knowledge.refit()
    return knowledge


def _described(backbone: Backbone) -> dict[str, Any]:
    fields = {name: getattr(backbone, name) for name in Backbone.__dataclass_fields__}
    return fields | {"model": None, "roles": backbone.roles and sorted(backbone.roles)}


def _merged(new: Backbone, saved: Backbone | None) -> Backbone:
    given = {name: value for name, value in _described(new).items() if value not in (None, "")}
    return replace(saved, **given, model=new.model) if saved else new
