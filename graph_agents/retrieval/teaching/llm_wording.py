"""Practice questions in an LLM's words. It sees relation names and labels, never a node."""

import logging

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import get_executor_for_config

from graph_agents.errors import BudgetExceededError, ModelError
from graph_agents.llm.calls import Caller
from graph_agents.progress import progress
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.teaching.practice import Practice
from graph_agents.retrieval.teaching.training import Example
from graph_agents.retrieval.words import FOCUS, folded

logger = logging.getLogger(__name__)

REPLY_TOKENS = 160
_PLACEHOLDER = "xyz"
_PROMPT = """Write five different questions that a person might ask a database, one a line. Each \
must contain the name XYZ once, and must ask for ANSWER as these facts define it, without using \
the letters that stand for things. Use everyday words and synonyms.

{facts}"""


def worded_examples(
    caller: Caller, practice: Practice, chains: int, config: RunnableConfig | None = None
) -> list[Example]:
    """Ask once for each of up to `chains` chains. A spent budget ends the asking, not the run."""
    sampled: list[tuple[int, ...]] = [(step,) for step in range(len(practice.wordings))]
    practice.rng.shuffle(sampled)
    del sampled[max(chains // 2, 1) :]
    sampled += [
        practice.chain(practice.rng.choice([2, 2, 3])) for _ in range(chains - len(sampled))
    ]
    prompts = {chain: _PROMPT.format(facts=_facts(practice.schema, chain)) for chain in sampled}
    each = caller.estimate(max(prompts.values(), key=len), REPLY_TOKENS)
    # Cut to the budget now, so that single steps come first whichever thread is quickest.
    while len(prompts) > 1 and not caller.meter.allows(each * len(prompts)):
        prompts.popitem()
    estimate = each * len(prompts)
    caller.meter.check_job("Wording questions", estimate)
    logger.info("Wording questions will take up to %s.", estimate)

    def ask(prompt: str) -> str | Exception:
        try:
            return caller.ask(prompt, config, max_tokens=REPLY_TOKENS).text
        except (BudgetExceededError, ModelError) as error:
            return error

    examples, failures = [], []
    pool = get_executor_for_config({"max_concurrency": 8, **(config or {})})
    with pool as executor, progress("Wording questions", len(prompts)) as advance:
        for chain, reply in zip(prompts, executor.map(ask, prompts.values()), strict=True):
            if isinstance(reply, Exception):
                failures.append(reply)
            else:
                examples += [Example(words, [chain]) for words in _questions(reply)]
            advance(1)
    if not examples:
        raise failures[0] if failures else ModelError("The model wrote no usable question.")
    if failures:
        logger.warning("%d chains were not worded: %s", len(failures), failures[0])
    return examples


def _facts(schema: Schema, chain: tuple[int, ...]) -> str:
    names = ["XYZ", *"ABC"[: len(chain) - 1], "ANSWER"]
    lines = []
    for hop, step in enumerate(chain):
        ends = [(names[hop], schema.ends[step ^ 1]), (names[hop + 1], schema.ends[step])]
        head, tail = (
            f"({n}{f': {end.label}' * bool(end.label)})" for n, end in ends[:: 1 - step % 2 * 2]
        )
        lines.append(f"{head} -[{schema.texts[step // 2]}]-> {tail}")
    return "\n".join(lines)


def _questions(reply: str) -> list[list[str]]:
    lines = (folded(line.lstrip("0123456789.)-* ")) for line in reply.splitlines())
    return [
        [FOCUS if word == _PLACEHOLDER else word for word in words]
        for words in lines
        if words.count(_PLACEHOLDER) == 1 and "answer" not in words and 2 < len(words) < 40
    ]
