"""Each page as the command line writes it and a real browser shows it."""

from dataclasses import replace
from pathlib import Path

import networkx as nx
import pytest
from typer.testing import CliRunner

from graph_agents import (
    SAMPLE_GRAPH,
    Backbone,
    InputError,
    NodeLabeler,
    Router,
    SearchResult,
    draw_evidence,
    draw_labels,
    draw_workflow,
)
from graph_agents.cli.main import app
from graph_agents.retrieval.results import Answer, Hop
from tests.support.models import ScriptedModel
from tests.support.routing import fails, write_log

SAMPLES = Path(__file__).parents[2] / "graphs" / "samples"
MARKUP = ["<b>&lt;x</b>", '"><img src=x>', r"\N \G $x^$ a\\", "{{7*7}} 東京 -->"]


@pytest.fixture
def command(tmp_path, visit):
    def run(*arguments):
        line = [*map(str, arguments), "--html", str(tmp_path / "page.html")]
        assert CliRunner().invoke(app, line, catch_exceptions=False).exit_code == 0
        return visit(tmp_path / "page.html")

    return run


@pytest.fixture
def show(tmp_path, visit):
    def shown(page):
        page.save(tmp_path / "page.html")
        return visit(tmp_path / "page.html")

    return shown


def texts(tab, selector):
    """The text of each part of a picture, its lines joined."""
    lines = "parts => parts.map(p => [...p.querySelectorAll('text')].map(t => t.textContent))"
    return [" ".join(part) for part in tab.eval_on_selector_all(selector, lines)]


def arrows(tab):
    names = tab.locator(".node > title").all_text_contents()
    boxes = dict(zip(names, texts(tab, ".node"), strict=True))
    ends = tab.locator(".edge > title").all_text_contents()
    return {tuple(boxes[name].split(",")[0] for name in pair.split("->")) for pair in ends}


def found(*paths):
    """A result whose answers are the ends of these paths of names."""
    answers = [
        Answer(
            p[-1], p[-1], [], 1, [[Hop(*p[i : i + 3], True, {}) for i in range(0, len(p) - 1, 2)]]
        )
        for p in paths
    ]
    return SearchResult("Which?", "ok", total=len(answers), answers=answers)


def test_ask_lights_the_path_to_the_answer(command):
    question = "Where was the advisor of the person who discovered the neutron born?"
    tab = command("ask", "--graph", SAMPLE_GRAPH, question)
    assert tab.title() == question
    assert {("neutron", "James Chadwick"), ("James Chadwick", "Ernest Rutherford")} <= arrows(tab)
    [answer] = texts(tab, ".node:has([fill='#dcfce7'])")
    assert answer.startswith("Brightwater score")
    assert sorted(texts(tab, ".edge:has([stroke='#15803d'])")) == [
        "advisor",
        "born_in",
        "discovered",
    ]


def test_label_reports_confidence_actions_and_the_least_sure(command, tmp_path):
    tables = "--nodes", SAMPLES / "tickets.csv", "--edges", SAMPLES / "ticket_links.csv"
    tab = command("label", *tables, "--label", "team", "--out", tmp_path / "labels.csv")
    rows = [line.split(",") for line in (tmp_path / "labels.csv").read_text().splitlines()[1:]]
    key, label, *_ = min(rows, key=lambda row: float(row[2]))
    assert tab.inner_text("h1") == f"Labelled {len(rows)} of {len(rows)} nodes"
    assert tab.locator("h3").all_inner_texts()[3].startswith(f"{key}: {label}")
    confidence, classes, actions = texts(tab, "svg")[:3]
    assert ("confidence" in confidence, "Billing" in classes, "predicted" in actions) == (True,) * 3


def test_eval_router_draws_every_method_and_route_its_steps(command, tmp_path):
    files = write_log(tmp_path, 100)
    for path in files:  # a model's name is text too
        path.write_text(path.read_text().replace("tiny", "<b>$t$"))
    log = "--queries", files[0], "--outcomes", files[1], "--models", files[2]
    tab = command("eval", "router", *log)
    assert "router random mix" in texts(tab, "svg")[0]
    assert "1. <b>$t$" in tab.inner_text("body")

    Router([Backbone("only")]).save(tmp_path / "router")
    tab = command("route", "--router", tmp_path / "router", "hard 7")
    assert ("hard 7", "1. executor: only") in arrows(tab)
    assert "No model was called" in tab.inner_text("body")


def test_a_workflow_shows_its_order_its_failures_and_its_costs(show):
    plan = ScriptedModel(reply=lambda p: "1. Who?\n2. Where is #1?" if "split" in p else "42")
    backbones = [
        Backbone("down", ScriptedModel(reply=fails), input_price=0, roles=["executor"]),
        Backbone("up", plan, input_price=1),
    ]
    run = Router(backbones, default="down", always_plan=True).invoke("Both?")
    tab = show(draw_workflow(run))
    short = {tuple(box.split(" $")[0].split(" about")[0] for box in pair) for pair in arrows(tab)}
    assert short == {
        ("Both?", "1. planner: up"),
        ("1. planner: up", "Who?"),
        ("Who?", "2. executor: down"),
        ("2. executor: down", "3. executor: up"),
        ("1. planner: up", "Where is 42?"),
        ("3. executor: up", "Where is 42?"),
        ("Where is 42?", "4. executor: down"),
        ("4. executor: down", "5. executor: up"),
        ("3. executor: up", "6. summarizer: up"),
        ("5. executor: up", "6. summarizer: up"),
        ("6. summarizer: up", "42 from up"),
    }
    assert sum(box.endswith("failed") for box in texts(tab, ".node")) == 2
    assert f"${run['cost']:.6f}" in tab.inner_text("p")


def test_two_nodes_with_one_name_are_not_joined(show):
    tab = show(draw_evidence(found(["A", "r", "Sam", "r", "X"], ["B", "r", "Sam", "r", "Y"])))
    assert texts(tab, ".node").count("Sam") == 2


@pytest.mark.parametrize("text", MARKUP)
def test_users_text_stays_text(show, text):
    result = replace(found([text, text, "end"]), question=text, notes=[text], sources=[text])
    graph = nx.path_graph([f"{text}{n}" for n in range(5)])
    nx.set_node_attributes(graph, text, "text")
    nx.set_node_attributes(graph, dict(zip(graph, [text, text, text, "b"], strict=False)), "label")
    run = Router([Backbone(text, ScriptedModel(reply=text))]).invoke(text)
    for page in draw_evidence(result), draw_labels(NodeLabeler(graph).run()), draw_workflow(run):
        tab = show(page)
        assert any(text in box for box in texts(tab, ".node"))
        assert text in " ".join(tab.locator("h1, h3").all_inner_texts())
        assert tab.locator("img, script, a").count() == 0


def test_odd_and_large_results_still_draw(show):
    odd = found(["\x00\x1b[0m\ud800", "", "w" * 5000], *(["hub", "r", f"n{i}"] for i in range(500)))
    tab = show(draw_evidence([odd, *[SearchResult("Who?", "no_entity")] * 150]))
    assert len(texts(tab, ".node")) == 14
    assert "the first 100 of 151" in tab.inner_text("body")
    assert "the best 12" in tab.inner_text("figcaption")


def test_a_notebook_gets_the_picture_and_keeps_its_own_style(tmp_path, visit):
    cell = draw_evidence(found(["A", "r", "B"]).to_dict())._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<!doctype html><h1 id=own>Mine</h1>{cell}")
    tab = visit(tmp_path / "notebook.html")
    assert texts(tab, ".edge") == ["r"]
    assert tab.evaluate("getComputedStyle(own).fontSize") == "32px"


def test_html_cannot_overwrite_a_data_file():
    with pytest.raises(InputError, match=r"\.html file"):
        line = ["ask", "--graph", "g.tsv", "Who?", "--html", "g.tsv"]
        CliRunner().invoke(app, line, catch_exceptions=False)
