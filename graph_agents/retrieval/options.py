"""The settings of a search."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from graph_agents.errors import InputError
from graph_agents.retrieval.chain_model import MAX_HOPS
from graph_agents.stores.protocol import Scalar, Where

MAX_FAN_OUT = 1_000_000


class SearchOptions(BaseModel):
    """Set them on the retriever, or pass them to one call.

    Attributes:
        k: The most answers to return. `total` still counts them all.
        max_hops: The longest chain to follow.
        fan_out: The most edges to read for one hop.
        context_tokens: The budget of `context`.
        where: Read only nodes whose properties have these values. A call adds to the retriever's.
        paths: `scored` gives the paths that carried each score; `shortest`, those of the paper.
        cumulative: Keep the best candidates up to this share of the probability, as the paper does.
            By default the answers are the nodes that are about as likely as the best.
        node_states: False scores by chains alone, without message passing.
    """

    model_config = ConfigDict(extra="forbid")

    k: int = Field(default=50, ge=1)
    max_hops: int = Field(default=MAX_HOPS, ge=1, le=MAX_HOPS)
    fan_out: int = Field(default=2_000, ge=1, le=MAX_FAN_OUT)
    context_tokens: int = Field(default=500, ge=50)
    where: Where = Field(default_factory=dict)
    paths: Literal["scored", "shortest"] = "scored"
    cumulative: float | None = Field(default=None, gt=0, le=1)
    node_states: bool = True

    def changed(self, changes: Mapping[str, Any]) -> "SearchOptions":
        """These options with some replaced."""
        values = {name: getattr(self, name) for name in SearchOptions.model_fields}
        where = narrowed(self.where, changes.get("where"))
        try:
            return SearchOptions(**{**values, **changes, "where": where})
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"Option {fault['loc'][0]}: {fault['msg']}.") from None


def narrowed(*filters: Where | None) -> Where:
    """A filter that lets through only what all of these do. None can widen another."""
    merged: dict[str, Scalar] = {}
    for name, value in (item for each in filters for item in (each or {}).items()):
        if merged.setdefault(name, value) != value:
            raise InputError(f"The filter on {name!r} is already set to another value.")
    return merged
