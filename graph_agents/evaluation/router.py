"""Score the router on a user's log, beside the baselines. Results are plain data."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graph_agents.errors import InputError
from graph_agents.evaluation import router_curves as curves
from graph_agents.evaluation.router_baselines import BEST_MODEL, Part, baselines
from graph_agents.evaluation.router_curves import WEIGHTS, Bootstrap, Played, interval
from graph_agents.files.saving import PathLike
from graph_agents.routing.learned import FEWEST_OUTCOMES, Learned, learn
from graph_agents.routing.memory.log import Log
from graph_agents.routing.policy.replay import ScoredReplay
from graph_agents.routing.policy.training import Training
from graph_agents.routing.pool import Pool
from graph_agents.routing.records import read_backbones, read_column, read_log, read_queries
from graph_agents.vectors.embedding import Embedder

logger = logging.getLogger(__name__)

ROUTER = "router"
_FEWEST_TEST_QUERIES = 20
_SPLITS = {"train": 0, "val": 1, "valid": 1, "validation": 1, "dev": 1, "test": 2}


@dataclass(frozen=True)
class Experiment:
    """A log, split. The `split` column decides which rows are shown, and is never shown itself."""

    pool: Pool
    embedder: Embedder
    ids: list[str]
    rows: Part
    splits: np.ndarray  # 0 to train, 1 to validate, 2 to test

    @classmethod
    def read(
        cls, queries: PathLike, outcomes: PathLike, models: PathLike, embedder: Embedder
    ) -> "Experiment":
        texts, pool = read_queries(queries), Pool.of(read_backbones(models), (), None)
        ids, log = read_log(texts, outcomes, pool, None, embedder)
        splits = _splits(ids, texts, read_column(queries, "split"))
        log = _comparable(log, pool, splits < 2)
        whole = ~np.isnan(log.scores).any(1)
        if (count := (whole & (splits == 2)).sum()) < _FEWEST_TEST_QUERIES or not log.hubs:
            raise InputError(
                f"Scoring needs {_FEWEST_TEST_QUERIES} test queries with an outcome for every "
                f"model, and this log has {count}. Training does not: use `train router`."
            )
        costs, best = pool.costs(log), np.nanmean(log.scores[splits < 2], 0).argmax()
        costs /= np.nanmean(costs[splits < 2, best]) or np.nanmax(costs) or 1
        return cls(
            pool, embedder, ids, Part(log, costs), np.where(whole | (splits < 2), splits, -1)
        )

    def part(self, *splits: int) -> Part:
        return self.rows.take(np.isin(self.splits, splits))

    def train(
        self, training: Training, log: Log | None = None, transductive: bool = True
    ) -> Learned:
        """On training and validation rows: the router sets its own validation rows aside."""
        learned = learn(
            self.pool, log or self.part(0, 1).log, self.embedder, transductive, training
        )
        assert learned, "`read` left out the models with too few outcomes"
        return learned

    def play(self, learned: Learned, weights: np.ndarray = WEIGHTS) -> Played:
        """The router's decisions on the test rows. It sees their replies, and not their scores."""
        test = self.part(2)
        log, columns = test.log.over(learned.hubs), [test.log.hubs.index(h) for h in learned.hubs]
        known = learned.estimator.estimate(log.vectors, log.shapes, learned.past)
        everyone = np.ones(log.scores.shape, bool)
        replay = ScoredReplay(known, log.replies, everyone, log.scores, test.costs[:, columns])
        rows = np.arange(len(log))
        return Played(*replay.outcome(rows[:, None], replay.sweep(learned.policy, rows, weights)))

    def baselines(self) -> dict[str, Played]:
        return baselines(self.part(0), self.part(1), self.part(0, 1), self.part(2))


def report(
    experiment: Experiment, routers: Sequence[Learned], others: Mapping[str, Played], quality: float
) -> dict[str, Any]:
    """Each method's curve and summaries. Costs are shares of the best single model's."""
    runs = {ROUTER: [experiment.play(router) for router in routers]}
    runs |= {name: [played] for name, played in others.items()}
    best, bootstrap = others[BEST_MODEL], Bootstrap(others[BEST_MODEL])
    unit = max(float(best.costs.mean()), 1e-12)
    summaries = {"cost_to_keep": curves.cost_to_keep(quality), "peak": curves.peak_score}
    samples = {
        n: {key: bootstrap.samples(s, runs[n]) for key, s in summaries.items()} for n in runs
    }

    def describe(name: str) -> dict[str, Any]:
        scores = np.mean([run.scores.mean(0) for run in runs[name]], 0).tolist()
        costs = np.mean([run.costs.mean(0) / unit for run in runs[name]], 0).tolist()
        points = zip(WEIGHTS.tolist(), scores, costs, strict=True)
        return {
            "name": name,
            "curve": [
                {"cost_weight": w, "score": score, "cost": cost} for w, score, cost in points
            ],
            **{key: interval(mine) for key, mine in samples[name].items()},
            "router_minus_this": {
                k: interval(samples[ROUTER][k] - samples[name][k]) for k in summaries
            },
        }

    weights = [router.dial().weight_for(quality) for router in routers]
    dialled = [experiment.play(r, np.array([w])) for r, w in zip(routers, weights, strict=True)]
    test, known = experiment.part(2), experiment.part(0, 1).log
    result = {
        "test_queries": len(test.log),
        "quality": quality,
        "best_model": known.hubs[np.nanmean(known.scores, 0).argmax()].model,
        "models": [
            {"name": hub.model, "score": float(score.mean()), "cost": float(cost.mean() / unit)}
            for hub, score, cost in zip(test.log.hubs, test.log.scores.T, test.costs.T, strict=True)
        ],
        "methods": [describe(name) for name in runs],
        "dial": {
            "cost_weight": float(np.mean(weights)),
            "kept": float(np.mean([p.scores for p in dialled]) / max(best.scores.mean(), 1e-12)),
            "cost": float(np.mean([p.costs for p in dialled]) / unit),
        },
    }
    return result | _verdict(result)


def _verdict(result: Mapping[str, Any]) -> dict[str, Any]:
    """Routing pays if it surely beats choosing models without reading the query."""
    methods = {method["name"]: method for method in result["methods"]}
    ours, blind = methods[ROUTER]["cost_to_keep"]["value"], methods["random mix"]
    cheaper = blind["router_minus_this"]["cost_to_keep"]["high"] < 0
    better = methods[BEST_MODEL]["router_minus_this"]["peak"]["low"] > 0
    facts = (
        f"Keeping {result['quality']:.0%} of {result['best_model']}'s score takes {ours:.0%} of "
        f"its cost, against {blind['cost_to_keep']['value']:.0%} for a random mix of models."
    )
    if cheaper:
        verdict = f"Routing pays. {facts}"
    elif better:
        verdict = f"Routing pays in score, but not surely in cost. {facts}"
    else:
        verdict = f"Routing does not pay on this log, beyond what chance could explain. {facts}"
    return {"pays": cheaper or better, "verdict": verdict}


def _splits(ids: Sequence[str], texts: Mapping[str, str], named: Mapping[str, str]) -> np.ndarray:
    """As the file says, or else 70/10/20 by a hash of the text, so that repeats stay together."""
    digests = (hashlib.sha256(texts[id_].encode(errors="replace")).digest() for id_ in ids)
    tenths = np.array([int.from_bytes(digest[:4]) % 10 for digest in digests])
    given = np.array([_SPLITS.get(named.get(id_, "").strip().lower(), 0) for id_ in ids])
    if 2 not in given:
        return np.digitize(tenths, [7, 8])
    return given if 1 in given else np.where((given == 0) & (tenths == 0), 1, given)


def _comparable(log: Log, pool: Pool, shown: np.ndarray) -> Log:
    """Leave out the models that cannot be placed on a curve: too few outcomes, or no known cost."""
    priced = ~np.isin([hub.model for hub in log.hubs], pool.unpriced(log))
    kept = (priced | ~priced.any()) & ((~np.isnan(log.scores[shown])).sum(0) >= 2 * FEWEST_OUTCOMES)
    if dropped := [hub.model for hub, keep in zip(log.hubs, kept, strict=True) if not keep]:
        logger.warning("Left out, for want of outcomes or of a price: %s.", ", ".join(dropped))
    hubs = [hub for hub in log.hubs if hub.model not in dropped]
    return Log(hubs, log.vectors, log.shapes, log.outcomes[:, kept])
