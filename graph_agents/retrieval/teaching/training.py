"""Training the chain model on questions whose chains are known."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn

from graph_agents.progress import progress
from graph_agents.retrieval import chain_model
from graph_agents.retrieval.batches import embed_questions, pad_chains
from graph_agents.retrieval.chain_model import ChainModel
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.word_space import WordSpace

_OTHER_STARTS = 0.05


class Example(NamedTuple):
    """A masked question, and the chains of which any one would answer it."""

    words: list[str]
    chains: list[tuple[int, ...]]


def chain_loss(
    model: ChainModel, space: WordSpace, schema: Schema, examples: Sequence[Example]
) -> Tensor:
    """The negative log-likelihood of the right chains among all that the schema allows.

    Chains that the entity could not start count for little: the graph will rule them out.
    """
    words, marks = embed_questions(space, [example.words for example in examples])
    chains = pad_chains([example.chains for example in examples])
    energies = model(words, marks, schema.tensors)
    by_start = chain_model.first_steps(energies, chain_model.completions(energies, schema.tensors))
    starts = chains[..., 0]
    possible = (schema.tensors.together[starts] * (starts >= 0)[..., None]).amax(1)
    everything = (by_start + possible.clamp(min=_OTHER_STARTS).log()).logsumexp(-1)
    right = chain_model.chain_energies(energies, chains).logsumexp(-1)
    return (everything - right).clamp(min=0).mean()


@contextmanager
def seeded() -> Iterator[None]:
    """Repeatable noise, with the user's own random state left as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        yield


def descend(
    model: nn.Module, losses: Iterable[Tensor], steps: int, rate: float, description: str
) -> None:
    """Take an optimiser step for each loss, with a rate that warms up and then falls to zero."""
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.02, fused=True)
    warm_up = max(1, min(steps // 10, 200))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, 1 - step / steps)
    )
    model.train()
    with progress(description, steps) as advance, torch.enable_grad():
        for _, loss in zip(range(steps), losses, strict=False):
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            advance(1)
    model.eval()
