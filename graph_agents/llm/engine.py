"""A causal language model from transformers, run on batches. Plain PyTorch, no LangChain."""

import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, StoppingCriteriaList

from graph_agents.errors import ModelError
from graph_agents.files.pretrained import load_pretrained
from graph_agents.hardware import best_device, has_fast_bfloat16
from graph_agents.llm.choice_tree import ChoiceTree, Tokens

MAX_BATCH_TOKENS = 8_192  # with padding and replies; it bounds the memory of a batch


@dataclass(eq=False)
class Job:
    """One request, and its reply as it grows. `done` resolves to the job itself."""

    prompt: Tokens
    max_tokens: int
    temperature: float
    stop: Sequence[str]
    choices: dict[str, Tokens]
    on_text: Callable[[str], object] = lambda text: None
    text: str = ""
    output_tokens: int = 0
    finish_reason: str = ""
    probabilities: dict[str, float] | None = None
    abandoned: bool = False
    done: "Future[Job]" = field(default_factory=Future)


class Engine:
    """The weights and the tokenizer of one model."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.device = best_device()
        self.tokenizer, self.model = load_pretrained(name, self._load)
        self.context = getattr(self.model.config.get_text_config(), "max_position_embeddings", 8192)
        ends = self.model.generation_config.eos_token_id
        self._ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        added = self.tokenizer.added_tokens_decoder.values()
        self._special = re.compile(
            "|".join(re.escape(t.content) for t in added if t.special) or "(?!)"
        )
        self._tokenizing = threading.Lock()

    def _load(self, source: str) -> tuple[Any, Any]:
        # Weights last: if they are on the disk, then so is everything else.
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        dtype = torch.bfloat16 if has_fast_bfloat16(self.device) else torch.float32
        model: Any = AutoModelForCausalLM.from_pretrained(
            source, dtype=dtype, use_safetensors=True, trust_remote_code=False
        )
        return tokenizer, model.to(self.device)

    def encode_chat(self, turns: Sequence[tuple[str, str]]) -> Tokens:
        """Tokens for (role, text) turns. Text that spells a control token stays text."""
        chat = [
            {"role": role, "content": self._special.sub(lambda m: f"{m[0][0]} {m[0][1:]}", text)}
            for role, text in turns
        ]
        if not self.tokenizer.chat_template:
            return self.encode("".join(f"{turn['content']}\n" for turn in chat), special=True)
        return self.encode(
            self.tokenizer.apply_chat_template(
                chat, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        )

    def encode(self, text: str, *, special: bool = False) -> Tokens:
        with self._tokenizing:
            return tuple(self.tokenizer.encode(text, add_special_tokens=special, verbose=False))

    def room_after(self, prompt: Tokens, needed: int) -> int:
        """How many tokens may follow a prompt. It is an error if that is less than `needed`."""
        if len(prompt) + needed > self.context:
            raise ModelError(
                f"The prompt has {len(prompt):,} tokens, and {self.name} has a context length of "
                f"{self.context:,} for the prompt and the reply: shorten the prompt."
            )
        return self.context - len(prompt)

    @torch.inference_mode()
    def run(self, jobs: Sequence[Job]) -> None:
        """Finish jobs that are all closed choices, or all texts at one temperature."""
        if jobs[0].choices:
            self._choose(jobs)
        else:
            self._generate(jobs)

    def _generate(self, jobs: Sequence[Job]) -> None:
        inputs = self._padded([job.prompt for job in jobs])
        start = inputs["input_ids"].shape[1]

        def finished(tokens: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            for job, written in zip(jobs, tokens[:, start:].tolist(), strict=True):
                if not job.finish_reason:
                    self._advance(job, written)
            return torch.tensor([bool(job.finish_reason) for job in jobs], device=self.device)

        temperature = jobs[0].temperature
        self.model.generate(
            **inputs,
            **(
                {"do_sample": True, "temperature": temperature}
                if temperature
                else {"do_sample": False}
            ),
            max_new_tokens=max(job.max_tokens for job in jobs),
            stopping_criteria=StoppingCriteriaList([finished]),
            pad_token_id=self.tokenizer.eos_token_id,
        )

    def _advance(self, job: Job, written: list[int]) -> None:
        """Take a job's newest token, pass on the text that is now certain, and see if it ends."""
        with self._tokenizing:
            text = self.tokenizer.decode(written, skip_special_tokens=True)
        stops = [text.index(stop) for stop in job.stop if stop in text]
        if stops or written[-1] in self._ends or job.abandoned:
            job.finish_reason = "stop"
        elif len(written) >= job.max_tokens:
            job.finish_reason = "length"
        if job.finish_reason:
            text = text[: min(stops, default=len(text))]
        else:  # hold back half a character, and what may be the start of a stop string
            text = text.rstrip("\ufffd")
            text = text[: max(0, len(text) + 1 - max(map(len, job.stop), default=1))]
        if len(text) > len(job.text):
            job.on_text(text[len(job.text) :])
            job.text = text
        job.output_tokens = len(written)
        if job.finish_reason:
            job.done.set_result(job)

    def _choose(self, jobs: Sequence[Job]) -> None:
        """Score every choice in one forward pass, or a few if their branches overfill a batch."""
        trees = {job: ChoiceTree(job.choices) for job in jobs}
        rows = [(job, branch) for job in jobs for branch in trees[job].branches]
        step = max(1, MAX_BATCH_TOKENS // max(len(job.prompt) + job.max_tokens for job in jobs))
        for start in range(0, len(rows), step):
            batch = rows[start : start + step]
            inputs = self._padded([job.prompt + branch for job, branch in batch])
            output = self.model(
                **inputs,
                position_ids=(inputs["attention_mask"].cumsum(1) - 1).clamp(min=0),
                logits_to_keep=1 + max(len(branch) for _, branch in batch),
                use_cache=False,
            )
            for (job, branch), logits in zip(batch, output.logits, strict=True):
                trees[job].read(branch, logits)
        for job, tree in trees.items():
            job.probabilities = tree.probabilities()
            job.text = max(job.probabilities, key=job.probabilities.__getitem__)
            job.output_tokens, job.finish_reason = 1, "stop"
            job.on_text(job.text)
            job.done.set_result(job)

    def _padded(self, rows: Sequence[Tokens]) -> dict[str, torch.Tensor]:
        width = max(map(len, rows))
        tokens = [(self.tokenizer.eos_token_id,) * (width - len(row)) + row for row in rows]
        mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
        return {
            "input_ids": torch.tensor(tokens, device=self.device),
            "attention_mask": torch.tensor(mask, device=self.device),
        }
