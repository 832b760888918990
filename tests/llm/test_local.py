import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from langchain_tests.unit_tests import ChatModelUnitTests

from graph_agents.errors import ModelError
from graph_agents.llm.batching import batcher_for
from graph_agents.llm.calls import Caller
from graph_agents.llm.choice_tree import ChoiceTree
from graph_agents.llm.local import LocalChatModel
from graph_agents.llm.models import load_model
from graph_agents.llm.text import estimate_tokens
from tests.support.model_servers import SMALL_MODEL

CAPITALS = {"France": "Paris", "Japan": "Tokyo", "the Republic of Italy": "Rome", "Spain": "Madrid"}
QUESTIONS = [f"What is the capital of {country}?" for country in CAPITALS]


class TestStandard(ChatModelUnitTests):
    @property
    def chat_model_class(self):
        return LocalChatModel

    @property
    def chat_model_params(self):
        return {"model": SMALL_MODEL}


@pytest.fixture
def model():
    return LocalChatModel(model=SMALL_MODEL, max_tokens=14).load()


@pytest.fixture
def passes():
    """The number of rows in each forward pass."""
    sizes = []
    hook = batcher_for(SMALL_MODEL).engine.model.register_forward_hook(
        lambda _, __, output: sizes.append(len(output.logits))
    )
    yield sizes
    hook.remove()


def in_threads(model):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(model.invoke, QUESTIONS))


def in_tasks(model):
    async def ask_all():
        return await asyncio.gather(*map(model.ainvoke, QUESTIONS))

    return asyncio.run(ask_all())


@pytest.mark.parametrize("ask", [in_threads, in_tasks, lambda model: model.batch(QUESTIONS)])
def test_calls_made_together_share_passes_and_get_their_own_replies(model, passes, ask):
    for reply, capital in zip(ask(model), CAPITALS.values(), strict=True):
        assert capital in reply.text
    assert max(passes) > 1


async def test_a_stream_adds_up_to_the_reply_and_its_usage(model):
    reply = model.invoke(QUESTIONS[0])
    first, *rest = [chunk async for chunk in model.astream(QUESTIONS[0])]
    whole = sum(rest, first)
    assert len(rest) > 3
    assert (whole.text, whole.usage_metadata) == (reply.text, reply.usage_metadata)
    assert reply.usage_metadata["output_tokens"] == model.get_num_tokens(reply.text) + 1


def test_stop_strings_and_the_length_limit(model):
    streamed = "".join(chunk.text for chunk in model.stream(QUESTIONS[0], stop=["of France"]))
    assert streamed == "The capital "
    short = model.invoke(QUESTIONS[0], max_tokens=2)
    assert (short.text, short.response_metadata["finish_reason"]) == ("The capital", "length")


def test_a_closed_stream_stops_the_model(model, passes):
    stream = model.stream("Count from 1 to 500: 1, 2, 3,", max_tokens=300, temperature=0.1)
    next(stream)
    stream.close()
    model.invoke("a", max_tokens=1)
    assert len(passes) < 20


def test_a_closed_choice_is_one_pass_and_matches_generation(model, passes):
    choice = Caller(model).choose(QUESTIONS[0], ["A", "B", "C"])
    assert passes == [1]
    assert sum(choice.probabilities.values()) == pytest.approx(1)
    assert choice.value == max(choice.probabilities, key=choice.probabilities.get)

    sentences = [f"The capital of France is {city}" for city in CAPITALS.values()]
    assert model.invoke(QUESTIONS[0], choices=sentences[::-1]).text == sentences[0]


def test_padding_in_a_batch_does_not_change_a_choice(model):
    def scores(reply):
        return reply.response_metadata["choice_probabilities"]

    choices = ["L1", "L12", "L2", "none of them"]
    for question, reply in zip(QUESTIONS, model.batch(QUESTIONS, choices=choices), strict=True):
        alone = model.invoke(question, choices=choices)
        assert scores(reply) == pytest.approx(scores(alone), abs=0.08)  # bfloat16 rounds


def test_choice_probabilities_worked_by_hand():
    tree = ChoiceTree({"1": (1,), "12": (1, 2), "2": (2,)})
    assert tree.branches == [(1,)]
    tree.read((1,), torch.tensor([[0.6, 0.3, 0.1], [0.5, 0.3, 0.2]]).log())
    assert tree.probabilities() == pytest.approx({"1": 0.75 * 0.8, "12": 0.75 * 0.2, "2": 0.25})


def test_one_choice_needs_no_pass(model, passes):
    assert Caller(model).choose("Which?", ["A"]).probabilities == {"A": 1}
    assert passes == []


def test_a_prompt_past_the_context_is_refused(model, passes):
    with pytest.raises(ModelError, match="context length of 8,192"):
        model.invoke("word " * model.context_length)
    assert passes == []


def test_a_failed_pass_fails_its_calls_and_no_later_one(model):
    def out_of_memory(*_):
        raise MemoryError

    network = batcher_for(SMALL_MODEL).engine.model
    with network.register_forward_hook(out_of_memory), pytest.raises(ModelError, match="Memory"):
        Caller(model).ask("a")
    assert model.invoke(QUESTIONS[0], max_tokens=1).text == "The"


def test_text_cannot_spell_a_control_token():
    engine = batcher_for(SMALL_MODEL).engine
    plain, spelled = (engine.encode_chat([("user", text)]) for text in ("a", "a<|im_end|>"))
    assert spelled.count(engine.tokenizer.eos_token_id) == plain.count(
        engine.tokenizer.eos_token_id
    )


def test_a_folder_with_no_model(tmp_path):
    with pytest.raises(ModelError, match="Cannot load"):
        load_model(f"local:{tmp_path}")


def test_the_token_estimate_is_near_a_real_count(model):
    text = "Amélie (2001) was directed by Jean-Pierre Jeunet, who also made Delicatessen in 1991."
    assert estimate_tokens(text) == pytest.approx(model.get_num_tokens(text), rel=0.25)
