"""LLMRouter's KNNRouter, which `benchmarks.router` adds when llmrouter-lib is installed.

KNNRouter learns the name of each query's best model. It is given score - weight * cost as the
performance, and the embeddings that the other methods use in place of its own.
"""

import contextlib
import io
import json
import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import torch

from graph_agents.evaluation.router import Experiment
from graph_agents.evaluation.router_baselines import Part
from graph_agents.evaluation.router_curves import WEIGHTS, Played


def choices(known: Part, asked: Part, weight: float, k: int) -> np.ndarray:
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or importing it fetches a price list
    from llmrouter.models import KNNRouter

    rows, models = np.indices(known.costs.shape).reshape(2, -1)
    performance = (known.log.scores - weight * known.costs).ravel()
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        outcomes, vectors, settings = (Path(folder, n) for n in ("o.jsonl", "v.pt", "s.yaml"))
        columns = {"query": rows, "embedding_id": rows, "model_name": models}
        pl.DataFrame(columns | {"performance": performance}).write_ndjson(outcomes)
        torch.save(torch.tensor(known.log.vectors), vectors)
        paths = {"routing_data_train": str(outcomes), "query_embedding_data": str(vectors)}
        settings.write_text(json.dumps({"data_path": paths, "hparam": {"n_neighbors": k}}))
        theirs = KNNRouter(str(settings))
    theirs.knn_model.fit(theirs.query_embedding_list, theirs.model_name_list)
    return theirs.knn_model.predict(asked.log.vectors)


def knn_router(trial: Experiment) -> Played:
    train, validation, both, test = (trial.part(*s) for s in ([0], [1], [0, 1], [2]))

    def worth(k: int) -> float:
        return validation.choosing(choices(train, validation, WEIGHTS[0], k)[:, None]).scores.mean()

    k = max((1, 5, 25, 100), key=worth)
    # Every fourth weight is enough: winners hardly change between them.
    chosen = [choices(both, test, weight, k) for weight in WEIGHTS[::4]]
    return test.choosing(np.transpose(chosen).repeat(4, 1))
