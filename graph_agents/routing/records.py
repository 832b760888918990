"""The files a user brings: queries, outcomes, models and recorded replies."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike
from graph_agents.files.tables import ROW, read_table
from graph_agents.routing.backbone import Backbone
from graph_agents.routing.memory import log as fields
from graph_agents.routing.memory.log import Hub, Log, describe, no_outcomes
from graph_agents.routing.pool import Pool
from graph_agents.routing.replies import Compare, number_recorded
from graph_agents.routing.request import check_query
from graph_agents.routing.roles import EXECUTOR
from graph_agents.vectors.embedding import Embedder

logger = logging.getLogger(__name__)

_ID = ("query_id", "question_id", "prompt_id", "qid", "sample_id")
_MODEL = ("model_name", "backbone", "llm")
_REPLY = ("response", "output", "prediction", "completion")
_MEASURES = {
    "score": (fields.SCORE, ("correct", "performance", "accuracy", "quality", "reward")),
    "input_tokens": (fields.INPUT_TOKENS, ("prompt_tokens", "tokens_in")),
    "output_tokens": (fields.OUTPUT_TOKENS, ("completion_tokens", "tokens_out")),
    "cost_usd": (fields.COST, ("cost", "total_cost", "dollars")),
}
_PRICES = {"input_price_per_mtok": ("input_price",), "output_price_per_mtok": ("output_price",)}


def read_queries(path: PathLike) -> dict[str, str]:
    """Text by id; without ids, queries are numbered from 1. No other column is read."""
    queries: dict[str, str] = {}
    for text, id_, row in _numbered_queries(path).iter_rows():
        try:
            if id_ is None or queries.setdefault(id_, text) != text:
                raise InputError("Each query needs an id of its own.")
            check_query(text)
        except InputError as error:
            raise InputError(f"{path}, row {row}: {error}") from None
    if not queries:
        raise InputError(f"{path} holds no queries.")
    return queries


def read_column(path: PathLike, name: str) -> dict[str, str]:
    """Another column of the queries file, by id. It is for scoring: the router never sees it."""
    table = _numbered_queries(path, name).drop_nulls(name)
    return dict(zip(table["id"], table[name], strict=True))


def read_backbones(path: PathLike) -> list[Backbone]:
    """Names, descriptions and prices, with no model attached."""
    optional = {"description": (), **_PRICES}
    required = {"name": ("model", *_MODEL, "id")}
    table = read_table(path, required, optional, numbers=_PRICES, row_numbers=True)
    backbones = []
    for name, about, read, written, row in table.iter_rows():
        if name is None:
            raise InputError(f"{path}, row {row}: the name is empty.")
        backbones.append(Backbone(name, None, about or "", input_price=read, output_price=written))
    return backbones


def read_log(
    queries: dict[str, str], path: PathLike, pool: Pool, compare: Compare | None, embedder: Embedder
) -> tuple[list[str], Log]:
    """The ids of the queries that have outcomes, and their log.

    Repeated outcomes of one model on one query are averaged, and the first reply is kept.
    """
    names = {name: others for name, (_, others) in _MEASURES.items()}
    required = {"id": _ID, "model": _MODEL, "score": names.pop("score")}
    table = read_table(
        path, required, {**names, "reply": _REPLY}, numbers=_MEASURES, row_numbers=True
    )
    wrong = pl.any_horizontal(pl.col(*_MEASURES).is_infinite(), pl.col(*names) < 0)
    if len(bad := table.filter(wrong)):
        raise InputError(f"{path}, row {bad[ROW][0]}: a count or cost is negative, or infinite.")
    hubs = [hub for hub in pool.hubs if hub.role == EXECUTOR.name]
    models = [hub.model for hub in hubs]
    for name, why, usable in (
        ("id", "their id is not among the queries", pl.col("id").is_in(list(queries))),
        ("model", "their model is not among the models", pl.col("model").is_in(models)),
        ("id", "they have no score", pl.col("score").is_not_nan()),
    ):
        left_out, table = table.remove(usable), table.filter(usable)
        if len(left_out):
            row, value = left_out.select(ROW, name).row(0)
            reason = f"{why} (first at row {row}, {name} {(value or '')[:40]!r})"
            if not len(table):
                raise InputError(f"{path} has no outcomes to learn from: {reason}.")
            logger.warning("Left out %s outcomes: %s.", f"{len(left_out):,}", reason)
    if not len(table):
        raise InputError(f"{path} has no outcomes to learn from.")

    table = table.group_by("id", "model").agg(pl.col(*_MEASURES).mean(), pl.col("reply").first())
    met = set(table["id"])
    ids = [id_ for id_ in queries if id_ in met]
    cells = _cells(table, ids, hubs)
    outcomes = no_outcomes(len(ids), len(hubs))
    for name, (field, _) in _MEASURES.items():
        outcomes[*cells, field] = table[name].to_numpy()
    outcomes[:, :, fields.REPLY] = _numbered(table, cells, outcomes.shape[:2], compare)
    for column, hub in enumerate(hubs):
        if price := pool.backbones[hub.model].price:
            outcomes[:, column, [fields.INPUT_PRICE, fields.OUTPUT_PRICE]] = (
                price.input,
                price.output,
            )
    return ids, Log(hubs, *describe([queries[id_] for id_ in ids], embedder), outcomes)


def read_replies(
    path: PathLike, ids: Sequence[str], hubs: Sequence[Hub], compare: Compare | None
) -> tuple[np.ndarray, np.ndarray]:
    """Numbered replies [queries, hubs], and which of those cells the file has a row for."""
    table = read_table(path, {"id": _ID, "model": _MODEL}, {"reply": _REPLY})
    models = [hub.model for hub in hubs if hub.role == EXECUTOR.name]
    table = table.filter(pl.col("id").is_in(list(ids)), pl.col("model").is_in(models))
    table = table.unique(["id", "model"], keep="first")
    cells, recorded = _cells(table, ids, hubs), np.zeros((len(ids), len(hubs)), bool)
    recorded[cells] = True
    return _numbered(table, cells, recorded.shape, compare), recorded


def _numbered_queries(path: PathLike, *more: str) -> pl.DataFrame:
    query = {"query": ("question", "prompt", "text", "input")}
    table = read_table(path, query, {"id": _ID, **dict.fromkeys(more, ())}, row_numbers=True)
    if table["id"].is_null().all():
        return table.with_columns(id=pl.int_range(1, pl.len() + 1).cast(pl.String))
    return table


def _cells(
    table: pl.DataFrame, ids: Sequence[str], hubs: Sequence[Hub]
) -> tuple[np.ndarray, np.ndarray]:
    rows = {id_: row for row, id_ in enumerate(ids)}
    columns = {hub.model: i for i, hub in enumerate(hubs) if hub.role == EXECUTOR.name}
    return (
        np.array([rows[id_] for id_ in table["id"]], int),
        np.array([columns[model] for model in table["model"]], int),
    )


def _numbered(
    table: pl.DataFrame,
    cells: tuple[np.ndarray, np.ndarray],
    shape: tuple[int, ...],
    compare: Compare | None,
) -> np.ndarray:
    """An empty cell is a blank reply, unless none of that model's replies was recorded."""
    texts, recorded = np.full(shape, None), np.zeros(shape, bool)
    texts[cells], recorded[cells] = table["reply"].to_list(), True
    numbers = np.array([number_recorded(row, compare) for row in texts.tolist()])
    return np.where(recorded & (numbers >= 0).any(0), numbers, np.nan)
