"""Pretrain the scorer that ships in the package: `python -m recipes.scorer`.

It needs SimpleQuestions under `GRAPH_AGENTS_DATA`. It sees no graph, and no benchmark's questions.
"""

import argparse
from collections.abc import Iterator

import torch

from graph_agents.retrieval import word_space
from graph_agents.retrieval.chain_model import ChainModel
from graph_agents.retrieval.scorer import PRETRAINED, Networks, Scorer
from graph_agents.retrieval.teaching.training import chain_loss, descend
from graph_agents.retrieval.word_space import WordSpace
from graph_agents.vectors.embedding import Embedder
from recipes.scorer import mentions
from recipes.scorer.curriculum import Curriculum

ANCHORS = 2_000
BATCH = 48
TEMPERATURE = 1.2  # chosen on dev questions: real wording is less sure than practice


def chain_losses(
    model: ChainModel, curriculum: Curriculum, space: WordSpace
) -> Iterator[torch.Tensor]:
    for practice, real in curriculum.practices(space):
        examples = sorted(curriculum.examples(practice, real, BATCH), key=lambda e: len(e.words))
        parts = examples[: BATCH * 2 // 3], examples[BATCH * 2 // 3 :]  # less padding
        yield sum(chain_loss(model, space, practice.schema, p) * len(p) / BATCH for p in parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chain-steps", type=int, default=11_000)
    parser.add_argument("--mention-steps", type=int, default=2_500)
    parser.add_argument("--out", default=PRETRAINED)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    word_space.MAX_REMEMBERED = 1_000_000  # embed each word once
    curriculum, embedder, networks = Curriculum(seed=0), Embedder(), Networks()
    anchors = curriculum.vocabulary()[:ANCHORS]
    space = WordSpace(embedder, anchors, embedder.embed(anchors))

    losses = mentions.losses(networks.mentions, curriculum, space)
    descend(networks.mentions, losses, arguments.mention_steps, 3e-3, "Mentions")
    losses = chain_losses(networks.chains, curriculum, space)
    descend(networks.chains, losses, arguments.chain_steps, 2e-3, "Chains")
    networks.temperature.fill_(TEMPERATURE)
    Scorer(networks, space).save(arguments.out, torch.float16)


if __name__ == "__main__":
    main()
