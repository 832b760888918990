"""The command line, with the real embedding model."""

import gzip
import json

import pytest
from typer.testing import CliRunner

from graph_agents.cli.main import app
from graph_agents.errors import InputError
from tests.support.data import data_path
from tests.support.routing import scripted, write_log


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def lines(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").splitlines()]


def log_options(queries, outcomes, models):
    return "--queries", queries, "--outcomes", outcomes, "--models", models


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    files = write_log(folder, 90)
    run("train", "router", *log_options(*files), "--out", folder / "router")
    return folder / "router", *files


def test_route_replays_replies_without_scores(log, tmp_path):
    router, queries, outcomes, _ = log
    recorded = [json.loads(line) for line in outcomes.read_text().splitlines()]
    replies = tmp_path / "replies.csv"
    replies.write_text(
        "id,model,reply\n" + "".join("{id},{model},{reply}\n".format(**row) for row in recorded)
    )
    routed = lines(
        "route",
        "--router",
        router,
        "--queries",
        queries,
        "--replay",
        replies,
        "--cost-weight",
        "0.1,3",
    )
    assert [(line["id"], line["cost_weight"]) for line in routed] == [
        (str(n), w) for n in range(90) for w in (0.1, 3)
    ]
    scores = {(str(row["id"]), row["model"]): row["score"] for row in recorded}
    assert sum(scores[line["id"], line["answer_from"]] for line in routed[::2]) >= 88
    assert any(len(line["steps"]) > 1 for line in routed)
    assert all(
        {"role": "executor", "model": line["answer_from"]} in line["steps"] for line in routed
    )
    assert all(line["answer_from"] != "large" for line in routed[1::2])


def test_without_replies_route_takes_one_step(log):
    (line,) = lines("route", "--router", log[0], "hard 900", "--quality", "0.98")
    assert line["steps"] == [{"role": "executor", "model": "large"}]
    assert run("route", "--router", log[0], "hard 900").endswith("answer from large\n")


def test_route_calls_only_the_models_it_is_given_and_prints_no_escape(log, monkeypatch):
    served = {"openai:one": scripted("tiny"), "openai:two": scripted("large", reply="4\x1b[2J\n2")}
    monkeypatch.setattr("langchain.chat_models.init_chat_model", lambda name, **_: served[name])
    command = ("route", "--router", log[0], "--llm", "tiny=openai:one", "--llm", "large=openai:two")
    (line,) = lines(*command, "easy 900", "--cost-weight", "3")
    assert (line["answer"], line["answer_from"]) == ("tiny says so.\nFinal answer: 42", "tiny")
    assert line["cost"] > 0 and not served["openai:two"].prompts
    assert run(*command, "hard 900").endswith("answer from large\n4 [2J\n2\n")


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["q", "--cost-weight", "cheap"],
        ["q", "--cost-weight", "-1"],
        ["q", "--cost-weight", "1", "--quality", "0.9"],
        [""],
        ["q", "--llm", "tiny"],
        ["q", "--llm", "tiny=openai:one", "--replay", "replies.csv"],
    ],
)
def test_route_refuses_bad_options(log, options):
    with pytest.raises(InputError):
        run("route", "--router", log[0], *options)


@pytest.mark.parametrize(
    ("place", "content", "message"),
    [
        (0, "id,query\n1,a\n1,b\n", "row 3: Each query needs an id of its own"),
        (0, "id,query\n1,\n", "row 2: The query is empty"),
        (1, "id,model,score\n1,other,1\n", "not among the models .*row 2, model 'other'"),
        (2, "name,input_price\ntiny,1\n,2\n", "row 3: the name is empty"),
        (1, "id,model,score,cost_usd\n1,tiny,1,-2\n", "row 2: a count or cost is negative"),
    ],
)
def test_training_refuses_a_bad_file_and_says_where(log, tmp_path, place, content, message):
    files = list(log[1:])
    files[place] = tmp_path / "bad.csv"
    files[place].write_text(content)
    with pytest.raises(InputError, match=message):
        run("train", "router", *log_options(*files), "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_eval_says_when_routing_does_not_pay(tmp_path):
    files = write_log(tmp_path, 130)
    files[1].write_text(
        "".join(
            json.dumps({"id": n, "model": model, "score": int(model == "large")}) + "\n"
            for n in range(130)
            for model in ("tiny", "large")
        )
    )
    assert "Routing does not pay" in run("eval", "router", *log_options(*files))


def test_eval_on_real_outcomes_beats_nearest_neighbours(tmp_path):
    folder, queries = data_path("routing/faithful_cot"), tmp_path / "queries.jsonl"
    with gzip.open(folder / "queries.jsonl.gz", "rt") as file:
        queries.write_text("".join(file.readlines()[::6]))
    (result,) = lines(
        "eval", "router", *log_options(queries, folder / "outcomes.csv.gz", folder / "models.json")
    )
    costs = {method["name"]: method["cost_to_keep"]["value"] for method in result["methods"]}
    assert costs["router"] < 0.7 * costs["nearest neighbours"]
    assert result["pays"]
