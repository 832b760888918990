"""What each part of the router adds, and how it does on a task or a model it was not trained on.

python -m benchmarks.router_ablations [--seeds N] [SET ...]
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.router import SETS, experiment, files, gap
from graph_agents.evaluation import router_curves as curves
from graph_agents.evaluation.router import Experiment
from graph_agents.evaluation.router_curves import Bootstrap, Played, interval
from graph_agents.routing.learned import learn
from graph_agents.routing.memory.log import REPLY, Log
from graph_agents.routing.policy.garnet import new_garnet
from graph_agents.routing.policy.training import Training
from graph_agents.routing.records import read_column

NEW_OUTCOMES = 50


def blanked(log: Log, *cells: object) -> Log:
    outcomes = log.outcomes.copy()
    outcomes[cells] = np.nan
    return replace(log, outcomes=outcomes)


def compare(name: str, runs: Sequence[Played], full: Sequence[Played], best: Played) -> None:
    bootstrap = Bootstrap(best)
    cells = []
    for summary, digits in (curves.mean_return, 2), (curves.cost_to_keep(0.98), 1):
        cells.append(
            gap(
                interval(bootstrap.samples(summary, runs) - bootstrap.samples(summary, full)),
                digits,
            )
        )
    print(name, *cells, sep=" | ", flush=True)


def ablate(name: str, trial: Experiment, seeds: Sequence[int]) -> None:
    log, everything = trial.part(0, 1).log, slice(None)
    best = trial.part(2).choosing(log.scores.mean(0).argmax())

    def played(log: Log = log, transductive: bool = True, **options: int) -> list[Played]:
        return [trial.play(trial.train(Training(s, **options), log, transductive)) for s in seeds]

    routers = [trial.train(Training(seed)) for seed in seeds]
    full = [trial.play(router) for router in routers]
    compare("no history", played(transductive=False), full, best)
    compare("homogeneous graph", played(typed=False), full, best)
    compare("no PPO", played(ppo_rounds=0), full, best)
    compare("untrained GARNet", [trial.play(replace(routers[0], policy=new_garnet()))], full, best)
    if (log.replies >= 0).any():
        compare("no replies", played(blanked(log, everything, everything, REPLY)), full, best)

    by_id = read_column(files(name)[0], "task")
    tasks = np.array([by_id[id_] for id_ in trial.ids])
    ((task, _),) = Counter(tasks.tolist()).most_common(1)
    rows = tasks[trial.splits == 2] == task
    unseen = [run.take(rows) for run in played(log.take(tasks[trial.splits < 2] != task))]
    compare(f"held-out task: {task}", unseen, [run.take(rows) for run in full], best.take(rows))

    # The model left out is the one that gives most score for its cost, so it is missed.
    column = (log.scores.mean(0) - 0.2 * trial.part(0, 1).costs.mean(0)).argmax()
    without = [trial.train(Training(s), blanked(log, everything, column)) for s in seeds]
    added = []
    for seed, router in zip(seeds, without, strict=True):
        unknown = np.random.default_rng(seed).permutation(len(log))[NEW_OUTCOMES:]
        grown = learn(
            trial.pool, blanked(log, unknown, column), trial.embedder, True, router.policy
        )
        added.append(trial.play(grown))
    compare(f"without {log.hubs[column].model}", [trial.play(r) for r in without], full, best)
    compare(f"added with {NEW_OUTCOMES} outcomes", added, full, best)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for name in options.sets:
        print(f"\n{name}: variant minus the full router | mean return | cost to keep 98%")
        ablate(name, experiment(name), range(options.seeds))


if __name__ == "__main__":
    main()
