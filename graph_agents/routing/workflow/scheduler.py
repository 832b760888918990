"""Given the steps so far, close the tasks that are finished and order the next steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from langchain_core.messages import BaseMessage, HumanMessage

from graph_agents.llm.usage import Meter, Usage
from graph_agents.routing.deciding import Situation, open_hubs
from graph_agents.routing.feedback import hub_of
from graph_agents.routing.memory.log import Hub, Kind
from graph_agents.routing.policy.process import kinds_open
from graph_agents.routing.replies import number_replies
from graph_agents.routing.request import Request
from graph_agents.routing.spending import Allowance
from graph_agents.routing.trace import ROOT, Decision, Step, Task, usage_of_steps
from graph_agents.routing.workflow.prompts import (
    needed_parts,
    prompt_for,
    sub_queries,
    with_answers,
)

if TYPE_CHECKING:
    from graph_agents.routing.router import Router

_SMALLEST_PLAN = 4  # calls: the planner, two executors and the summarizer


class Order(TypedDict):
    """A step that is decided and about to run."""

    decision: Decision
    task: str
    prompt: list[BaseMessage]
    max_tokens: int | None


def new_task(query: str, parent: str | None = None, needs: Sequence[str] = ()) -> Task:
    return Task(
        query=query, parent=parent, needs=[*needs], done=False, answer=None, answer_step=None
    )


@dataclass
class Scheduler:
    """One turn of the workflow. It changes `tasks` in place.

    Args:
        script: Hubs for the root task to take in order, in place of the policy's choices.
    """

    router: "Router"
    conversation: Sequence[BaseMessage]
    tasks: dict[str, Task]
    steps: Sequence[Step]
    cost_weight: float
    script: Sequence[Hub]

    def __post_init__(self) -> None:
        self.pool = self.router.pool
        spent = Meter(self.router.query_budget, usage_of_steps(self.steps))
        self.allowance = Allowance(self.pool, [spent, self.router.meter])
        self.lacked_budget = False

    def orders(self) -> list[Order]:
        """Steps that can run side by side. None are left once the root task is done."""
        orders: dict[str, Order] = {}
        while name := next((n for n in self.tasks if n not in orders and self._is_ready(n)), None):
            if order := self._advance(name):
                orders[name] = order
        return list(orders.values())

    def _is_ready(self, name: str) -> bool:
        task = self.tasks[name]
        awaited = [*task["needs"], *self._parts(name)]
        return not task["done"] and all(self.tasks[other]["done"] for other in awaited)

    def _parts(self, name: str) -> list[str]:
        return [other for other, task in self.tasks.items() if task["parent"] == name]

    def _advance(self, name: str) -> Order | None:
        """Split the task, finish it, or order its next step."""
        task = self.tasks[name]
        taken = {i: step for i, step in enumerate(self.steps) if step["task"] == name}
        good = {i: step for i, step in taken.items() if not step["error"]}
        plans = [step for step in good.values() if self._kind(step) == Kind.SPLIT]
        if plans and not self._parts(name):
            for place, query in enumerate(sub_queries(plans[0]["reply"]), 1):
                needs = [f"{name}.{number}" for number in needed_parts(query, place)]
                self.tasks[f"{name}.{place}"] = new_task(query, name, needs)
            return None
        if not taken:
            task["query"] = with_answers(task, self.tasks)

        replies = {i: step for i, step in good.items() if step not in plans}
        part_answers = [self.tasks[part]["answer"] for part in self._parts(name)]
        verdict: Order | int | None = None
        if plans and replies:
            verdict = 0
        elif not plans or any(part_answers):
            verdict = self._decide(name, list(taken.values()), list(replies.values()), bool(plans))
        if isinstance(verdict, dict):
            return verdict
        task["done"] = True
        if verdict is None:
            task["answer"] = "\n\n".join(filter(None, part_answers)) or None
        else:
            task["answer_step"] = stands = list(replies)[verdict]
            task["answer"] = self.steps[stands]["reply"]
        return None

    def _decide(
        self, name: str, taken: list[Step], replies: list[Step], merging: bool
    ) -> Order | int | None:
        texts, query = [step["reply"] for step in replies], self.tasks[name]["query"]
        requests = {
            role.name: Request(prompt_for(role, name, self.tasks, self.conversation, texts))
            for role in self.pool.roles.values()
            if role.effect in (*kinds_open(len(replies), merging), Kind.REVIEW)
        }
        # A call is held back for each summary still to come, so parts cannot use the budget up.
        summaries = sum(not t["done"] and bool(self._parts(n)) for n, t in self.tasks.items())
        later = Usage(calls=summaries - merging)
        allowed = self._allowed(name, taken, requests, later)
        now = Situation(
            query,
            self.cost_weight,
            allowed,
            may_compare=self.allowance.allows(later + Usage(calls=2 - bool(replies))),
            merging=merging,
            asked=[hub_of(step) for step in replies],
            replies=number_replies(texts, self.router.compare),
        )
        verdict = (
            self._scripted(now, len(taken))
            if self.script and name == ROOT
            else self.router.choose(now)
        )
        if not isinstance(verdict, dict):
            return verdict

        model, request = verdict["model"], requests[verdict["role"]]
        unfinished = sum(not task["done"] for task in self.tasks.values())
        sharing = _SMALLEST_PLAN if self._kind(verdict) == Kind.SPLIT else unfinished
        limit = self.allowance.reply_limit(model, request.tokens, sharing)
        self.allowance.held += self.allowance.expected(model, request.tokens, limit)
        takes_messages = self.pool.backbones[model].is_language_model
        prompt = list(request.messages if takes_messages else [HumanMessage(query)])
        return Order(decision=verdict, task=name, prompt=prompt, max_tokens=limit)

    def _allowed(
        self, name: str, taken: list[Step], requests: dict[str, Request], later: Usage
    ) -> list[Hub]:
        """Hubs that can take the step, have not failed on this task, and fit the budgets."""
        failed = {s["model"] for s in taken if s["error"] and not s["reply"]}
        may_split = name.count(".") < self.router.max_depth and all(
            self._kind(step) != Kind.SPLIT for step in taken
        )
        allowed = []
        for role, request in requests.items():
            splits = self.pool.roles[role].effect == Kind.SPLIT
            for hub in self.pool.hubs_for(request, [role]) if may_split or not splits else ():
                calls = self.allowance.expected(hub.model, request.tokens)
                if not self.allowance.allows(later + calls * (_SMALLEST_PLAN if splits else 1)):
                    self.lacked_budget = True
                elif hub.model not in failed:
                    allowed.append(hub)
        planners = [hub for hub in allowed if self.pool.kind(hub) == Kind.SPLIT]
        if name == ROOT and self.router.always_plan and not self.script:
            return planners or allowed
        return allowed

    def _scripted(self, now: Situation, place: int) -> Decision | int | None:
        if place == len(self.script):
            return len(now.asked) - 1 if now.asked else None
        hub = self.script[place]
        is_open = hub in open_hubs(self.pool, now)
        return now.take(hub, "Calibration tries it.") if is_open else None

    def _kind(self, step: Decision) -> Kind:
        return self.pool.roles[step["role"]].effect
