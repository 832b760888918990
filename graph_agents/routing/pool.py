"""A router's backbones and roles, and the hubs that they make together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from graph_agents.errors import InputError
from graph_agents.llm.calls import EXPECTED_REPLY_TOKENS
from graph_agents.llm.usage import Price
from graph_agents.routing.backbone import Backbone
from graph_agents.routing.memory import log as fields
from graph_agents.routing.memory.log import Hub, Kind, Log
from graph_agents.routing.request import Request
from graph_agents.routing.roles import EXECUTOR, PLANNER, SUMMARIZER, Role
from graph_agents.vectors.embedding import Embedder

MAX_BACKBONES = 64
_CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Pool:
    backbones: dict[str, Backbone]
    roles: dict[str, Role]
    default: str | None

    @classmethod
    def of(
        cls, backbones: Sequence[Backbone], roles: Sequence[Role], default: str | None
    ) -> "Pool":
        named = {backbone.name: backbone for backbone in backbones}
        if not 0 < len(backbones) <= MAX_BACKBONES:
            raise InputError(
                f"A router takes 1 to {MAX_BACKBONES} backbones, not {len(backbones)}."
            )
        if len(named) < len(backbones):
            raise InputError("Two backbones have the same name.")
        all_roles = {role.name: role for role in (EXECUTOR, PLANNER, SUMMARIZER, *roles)}
        for backbone in backbones:
            if unknown := set(backbone.roles or ()) - all_roles.keys():
                raise InputError(f"Backbone {backbone.name!r} names no such role: {min(unknown)}.")
        pool = cls(named, all_roles, default)
        if default is not None:
            pool._named(default)
        if not any(pool.kind(hub) == Kind.ANSWER for hub in pool.hubs):
            raise InputError("No backbone may play a role that answers.")
        return pool

    def adding(self, backbone: Backbone) -> "Pool":
        return Pool.of([*self.backbones.values(), backbone], [*self.roles.values()], self.default)

    def removing(self, name: str) -> "Pool":
        gone = self._named(name)
        kept = [backbone for backbone in self.backbones.values() if backbone is not gone]
        return Pool.of(kept, [*self.roles.values()], None if name == self.default else self.default)

    def repricing(self, name: str, input_price: float, output_price: float) -> "Pool":
        new = replace(self._named(name), input_price=input_price, output_price=output_price)
        return replace(self, backbones=self.backbones | {name: new})

    @cached_property
    def hubs(self) -> list[Hub]:
        """By kind, and in each the default first, then the dearest: the order to try them blind."""
        backbones = _dearest_first(list(self.backbones.values()))
        backbones.sort(key=lambda backbone: backbone.name != self.default)
        return [
            Hub(role.name, backbone.name)
            for role in sorted(self.roles.values(), key=lambda role: role.effect)
            for backbone in backbones
            if role.name in (backbone.roles or self._usual_roles(backbone))
        ]

    def kind(self, hub: Hub) -> Kind:
        return self.roles[hub.role].effect

    def price(self, name: str) -> Price | None:
        """A backbone's price. One that has none is assumed dearest, so it is never free."""
        dearest = _dearest_first(list(self.backbones.values()))[0].price
        return self.backbones[name].price or (dearest if dearest and dearest.output else None)

    def hubs_for(self, request: Request, roles: Collection[str]) -> list[Hub]:
        """The hubs in `roles` whose backbones can take the request."""
        first = self.hubs[0].model
        able = {name for name, b in self.backbones.items() if request.suits(b, name == first)}
        return [hub for hub in self.hubs if hub.role in roles and hub.model in able]

    def unpriced(self, log: Log) -> list[str]:
        """The backbones that were tried, and have neither a price nor a recorded cost."""
        tried, billed = ~np.isnan(log.outcomes[:, :, [fields.SCORE, fields.COST]]).all(0).T
        hubs = compress(log.hubs, tried & ~billed)
        return [hub.model for hub in hubs if self.backbones[hub.model].price is None]

    def costs(self, log: Log) -> np.ndarray:
        """[queries, hubs]: what each outcome would cost at today's prices. NaN where not tried."""
        tokens, paid = _tokens(log), log.outcomes[:, :, fields.COST]
        prices = [self.backbones[hub.model].price or Price(np.nan, np.nan) for hub in log.hubs]
        today = (tokens * np.array([[p.input, p.output] for p in prices], "f")).sum(2) / 1e6
        then = (tokens * log.outcomes[:, :, [fields.INPUT_PRICE, fields.OUTPUT_PRICE]]).sum(2) / 1e6
        # A bill may differ from the list price, so a new price scales it and does not replace it.
        costs = np.where((then > 0) & (today >= 0), paid * today / then.clip(1e-20), paid)
        costs = np.where(np.isnan(costs) | ((costs == 0) & (today > 0)), today, costs)

        unpriced = np.isnan(costs).all(0)
        if unpriced.all():
            return tokens.sum(2)
        dearest = np.nanmean(costs[:, ~unpriced], 0).max() or 1
        size = tokens[:, unpriced].sum(2)
        costs[:, unpriced] = dearest * size / np.nanmean(size, 0)
        return costs

    def likeness(self, hubs: Sequence[Hub], embedder: Embedder) -> np.ndarray:
        """[hubs, hubs]: how much each resembles the others, in price and in description."""
        backbones = [self.backbones[hub.model] for hub in hubs]
        level = np.log([(self.price(b.name) or Price(1, 1)).output + 0.01 for b in backbones])
        distance = np.abs(level[:, None] - level)
        if all(backbone.description for backbone in backbones):
            vectors = embedder.embed([backbone.description for backbone in backbones])
            distance += 4 * (1 - vectors @ vectors.T)
        weights = np.exp(-distance) * (1.001 - np.eye(len(hubs)))
        return weights / weights.sum(1, keepdims=True)

    def _named(self, name: str) -> Backbone:
        if name not in self.backbones:
            raise InputError(f"{name!r} is not one of the backbones: {', '.join(self.backbones)}.")
        return self.backbones[name]

    def _usual_roles(self, backbone: Backbone) -> Sequence[str]:
        return list(self.roles) if backbone.is_language_model else [EXECUTOR.name]


def _dearest_first(backbones: Sequence[Backbone]) -> list[Backbone]:
    return sorted(backbones, key=lambda b: -(b.price.input + b.price.output) if b.price else 0)


def _tokens(log: Log) -> np.ndarray:
    """[queries, hubs, 2]: tokens read and written, estimated where they were not recorded."""
    read, written = (log.outcomes[:, :, f] for f in (fields.INPUT_TOKENS, fields.OUTPUT_TOKENS))
    read = np.where(read > 0, read, log.shapes[:, :1] / _CHARACTERS_PER_TOKEN + 1)
    counted = written > 0
    usual = written[counted].mean() if counted.any() else EXPECTED_REPLY_TOKENS
    by_hub = (np.nansum(written, 0) + usual) / (counted.sum(0) + 1)
    tokens = np.stack([read, np.where(counted, written, by_hub)], 2, dtype=np.float32)
    return np.where(np.isnan(log.scores)[:, :, None], np.nan, tokens)
