"""The network that reads a question and scores chains of relations.

It has no parameter for any relation, type or entity: it compares the vectors of the question's
words with those of the schema's texts. As in ReaRev (Mavromatis and Karypis, 2022), each hop has an
instruction that attends over the words. Here there is one for each hop of each chain length, and a
chain's energy is that of a linear-chain CRF,

    E(s_1..s_L) = length[L] + sum_t step[L, t, s_t] + back[L, t] * [s_t reverses s_(t-1)]

so the model decides the number of hops, and the weight of a prefix is known before it is fetched.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

MAX_HOPS = 4
SLOTS = MAX_HOPS * (MAX_HOPS + 1) // 2
NAME_VIEWS = 7
NAME_FORMS = 8
DIMENSIONS = 384
WORD, FOCUS_MARK, OTHER_MARK, PADDING = range(4)
UNSEEN_TRANSITION = 1e-3  # the weight of two steps that no sampled node joins
_REACH = 16


def first_slot(length: int) -> int:
    """The instructions for chains of this length start here, one per hop."""
    return length * (length - 1) // 2


class SchemaTensors(NamedTuple):
    """R relations. Step 2r follows relation r, and step 2r + 1 goes against it."""

    names: Tensor  # [R, NAME_VIEWS, D]
    forms: Tensor  # [R, NAME_FORMS]: the grammar of each name
    targets: Tensor  # [2R, 2, D]: the label and the mean name of the nodes a step leads to
    together: Tensor  # [2R, 2R]: 1 where one node can take both steps


class Energies(NamedTuple):
    length: Tensor  # [B, MAX_HOPS]
    step: Tensor  # [B, SLOTS, 2R]
    back: Tensor  # [B, SLOTS]
    instructions: Tensor  # [B, SLOTS, width]
    asked_types: Tensor  # [B, SLOTS, D]: the words that name each hop's target


class WordEncoder(nn.Module):
    """Word states in context: a convolution for local order, then self-attention."""

    def __init__(self, width: int, layers: int, features: int) -> None:
        super().__init__()
        self.words = nn.Linear(DIMENSIONS, width)
        self.features = nn.Linear(features, width)
        self.local = nn.Linear(3 * width, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, 4, 2 * width, 0.0, batch_first=True, norm_first=True)
            for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, words: Tensor, features: Tensor, places: Tensor, padding: Tensor) -> Tensor:
        x = self.words(words * 8) + self.features(features) + places
        x = x.masked_fill(padding[..., None], 0)
        wide = nn.functional.pad(x, (0, 0, 1, 1))
        x = x + self.local(torch.cat([wide[:, :-2], x, wide[:, 2:]], -1)).relu()
        for layer in self.layers:
            x = layer(x, src_key_padding_mask=padding)
        return self.norm(x)


class ChainModel(nn.Module):
    def __init__(self, width: int = 128, rank: int = 48) -> None:
        super().__init__()
        self.name_match = _mlp(NAME_VIEWS, 16, 2)
        self.type_match = _mlp(2, 8, 1)
        self.marks = nn.Embedding(4, width)
        self.offsets = nn.Embedding(2 * _REACH + 1, width)
        self.encoder = WordEncoder(width, 3, NAME_VIEWS + 2)
        self.attention = nn.Linear(width, 3 * SLOTS + 1)
        self.salience = nn.Linear(width, 1)
        self.slots = nn.Parameter(torch.zeros(SLOTS, width))
        self.instruct = _mlp(3 * width, width, width)
        self.gates = nn.Linear(width, 10)
        self.length = _mlp(width, width, MAX_HOPS)
        # How a relation's name reads (active, passive, a role), against how the question puts it.
        self.voice_of_name = _mlp(3 * DIMENSIONS, 48, 16)
        self.voice_of_question = nn.Linear(width, 16)
        self.voice_of_form = _mlp(NAME_FORMS, 32, 32)
        self.voice_of_echo = nn.Linear(width, 16)
        # What plain similarity misses: "where ... born" and a place of birth.
        self.ask = nn.Linear(DIMENSIONS + width, 2 * rank)
        self.name_meaning = nn.Linear(2 * DIMENSIONS, rank)
        self.type_meaning = nn.Linear(2 * DIMENSIONS, rank)
        for table in (self.marks, self.offsets):
            nn.init.normal_(table.weight, std=0.3)

    def forward(self, words: Tensor, marks: Tensor, schema: SchemaTensors) -> Energies:
        """`words` is [B, T, D] and zero wherever `marks`, [B, T], is not `WORD`."""
        padding = marks == PADDING
        name_cos = torch.einsum("btd,rvd->btrv", words, schema.names)
        type_cos = torch.einsum("btd,svd->btsv", words, schema.targets)
        offsets = torch.arange(marks.shape[1]) - (marks == FOCUS_MARK).int().argmax(1, keepdim=True)
        places = self.marks(marks) + self.offsets(offsets.clamp(-_REACH, _REACH) + _REACH)
        best = torch.cat([name_cos.amax(2), type_cos.amax(2)], -1)
        x = self.encoder(self._blur(words), 3 * best, places, padding)

        weights = self.attention(x).masked_fill(padding[..., None], -1e4).softmax(1).mT
        pooled = weights @ x
        on_name, on_target, on_source = weights[:, 1:].chunk(3, 1)
        at_name, at_target, _ = pooled[:, 1:].chunk(3, 1)
        whole = pooled[:, :1].expand_as(at_name)
        instructions = self.instruct(torch.cat([at_name, at_target, whole], -1)) + self.slots
        gates = self.gates(instructions)
        gain = softplus(gates[..., 2:, None]).unbind(2)

        # A sum inside the logarithm lets a hop settle on whichever likely word fits the step.
        name_fit = (6 * self.name_match(3 * name_cos).flatten(2).tanh()).exp()
        type_fit = (4 * self.type_match(3 * type_cos)[..., 0].tanh()).exp()
        step = gain[0] * (on_name @ name_fit).log() + gain[1] * (on_target @ type_fit).log()
        step = step + gain[2] * reverse((on_source @ type_fit).log())

        # Phrases and the whole question count too: "place of birth" is more than its best word.
        phrase, asked_types = normalize(on_name @ words, dim=-1), on_target @ words
        gist = normalize(self.salience(x).sigmoid().mT @ words, dim=-1)
        by_name = 6 * gain[3] * (phrase @ schema.names[:, 1].T)
        by_name = by_name + 6 * gain[4] * (gist @ schema.names[:, 0].T)
        about = gain[5] * gist + gain[6] * phrase + gain[7] * asked_types
        step = step + 6 * about @ schema.targets[:, 1].T

        if not self.training or torch.rand(()) < 0.5:  # similarity must also learn to stand alone
            name_ask, type_ask = self.ask(torch.cat([4 * phrase, instructions], -1)).chunk(2, -1)
            by_name = by_name + name_ask @ self.name_meaning(schema.names[:, :2].flatten(1)).T
            step = step + type_ask @ self.type_meaning(schema.targets.flatten(1)).T
        voices = self.voice_of_name(4 * self._blur(schema.names[:, 1:4]).flatten(1))
        formed, echoed = self.voice_of_form(schema.forms).chunk(2, -1)
        along = self.voice_of_question(instructions) @ (voices + formed).T + gates[..., :1]
        # Where the question uses the name's own word, its place in the sentence settles direction.
        echo = on_name @ (12 * (name_cos[..., 2] - 0.7)).sigmoid()
        along = along + echo * (self.voice_of_echo(instructions) @ echoed.T)
        step = step + torch.stack([by_name + along, by_name - along], -1).flatten(2)
        return Energies(self.length(pooled[:, 0]), step, gates[..., 1], instructions, asked_types)

    def _blur(self, vectors: Tensor) -> Tensor:
        """Noise in training, so that what is learned of a word holds for the words near it."""
        return vectors + 0.03 * torch.randn_like(vectors) if self.training else vectors


def reverse(per_step: Tensor) -> Tensor:
    """Give each step the value of its opposite, along the last axis."""
    return per_step.unflatten(-1, (-1, 2)).flip(-1).flatten(-2)


def completions(energies: Energies, schema: SchemaTensors) -> Tensor:
    """[B, SLOTS, 2R]: the log of the summed weight of every way to end a chain from a slot's step.

    The step's own energy is included; the length's is not.
    """
    follows = reverse(schema.together).clamp(min=UNSEEN_TRANSITION)  # [next, previous]
    slots = []
    for length in range(1, MAX_HOPS + 1):
        first = first_slot(length)
        ahead = [energies.step[:, first + length - 1]]
        for slot in range(first + length - 1, first, -1):
            peak = ahead[0].amax(-1, keepdim=True)
            weight = (ahead[0] - peak).exp()
            bonus = energies.back[:, slot, None].clamp(-8, 15).expm1()
            onward = weight @ follows + bonus * reverse(weight)
            ahead.insert(0, energies.step[:, slot - 1] + onward.clamp(min=1e-20).log() + peak)
        slots += ahead
    return torch.stack(slots, 1)


def chain_energies(energies: Energies, chains: Tensor) -> Tensor:
    """[B, C] from steps [B, C, MAX_HOPS], padded with -1. An empty chain gets minus infinity."""
    present = chains >= 0
    lengths = present.sum(-1)
    slots = (lengths * (lengths - 1) // 2)[..., None] + torch.arange(MAX_HOPS)
    rows = torch.arange(len(chains))[:, None, None]
    returns = chains == nn.functional.pad(chains[..., :-1] ^ 1, (1, 0), value=-2)
    hops = energies.step[rows, slots, chains] + returns * energies.back[rows, slots].clamp(-8, 15)
    total = (hops * present).sum(-1) + energies.length[rows[..., 0], lengths - 1]
    return total.masked_fill(lengths == 0, -torch.inf)


def first_steps(energies: Energies, ahead: Tensor) -> Tensor:
    """[B, 2R]: the log of the summed weight of all chains that start with each step."""
    firsts = [first_slot(length) for length in range(1, MAX_HOPS + 1)]
    return (ahead[:, firsts] + energies.length[..., None]).logsumexp(1)


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))
