"""What a step's model is shown, and how a planner's reply becomes sub-queries."""

import re
from collections.abc import Mapping, Sequence

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, merge_message_runs

from graph_agents.routing.memory.log import Kind
from graph_agents.routing.replies import answer_as_written
from graph_agents.routing.request import handed_over
from graph_agents.routing.roles import MAX_SUB_QUERIES, Role
from graph_agents.routing.trace import ROOT, Task

_LONGEST_SUB_QUERY = 2000
_LONGEST_QUOTE = 8000  # of one model's reply, shown to another
_LONGEST_STAND_IN = 200
_ITEM = re.compile(r"\s*(?:[*_]*(?:Q|#|Step |Question )?\d{1,2}[.):][*_]*|[-*•])\s+(.*\w.*)")
_REFERENCE = re.compile(r"#(\d)\b")


def prompt_for(
    role: Role,
    name: str,
    tasks: Mapping[str, Task],
    conversation: Sequence[BaseMessage],
    replies: Sequence[str],
) -> list[BaseMessage]:
    """The messages for task `name`. Text from users and models never enters the system prompt."""
    task = tasks[name]
    messages = [SystemMessage(role.system_prompt), *handed_over(conversation)]
    if name != ROOT:
        earlier = _answers([tasks[other] for other in task["needs"]])
        notes = [earlier, f"For now, deal only with this part of it:\n{task['query']}"]
        messages += [HumanMessage(note) for note in notes if note]
    if role.effect == Kind.MERGE:
        parts = _answers([other for other in tasks.values() if other["parent"] == name])
        messages.append(HumanMessage(f"{parts}\n\nNow answer: {task['query']}"))
    if role.effect == Kind.REVIEW:
        messages += [HumanMessage(f"\nAn earlier reply:\n{r[-_LONGEST_QUOTE:]}") for r in replies]
    return merge_message_runs(messages, chunk_separator="\n\n")


def sub_queries(plan: str) -> list[str]:
    """The first few of a plan's list items, or failing those of its questions."""
    lines = [line[:_LONGEST_SUB_QUERY] for line in plan.splitlines()[:200]]
    items = [found[1].strip() for found in map(_ITEM.match, lines) if found]
    items = items or [line.strip() for line in lines if line.rstrip().endswith("?")]
    return list(dict.fromkeys(items))[:MAX_SUB_QUERIES]


def needed_parts(query: str, place: int) -> list[int]:
    """The parts that part `place` refers to. Only earlier ones count, so there is no cycle."""
    return sorted({int(n) for n in _REFERENCE.findall(query) if 0 < int(n) < place})


def with_answers(task: Task, tasks: Mapping[str, Task]) -> str:
    """A sub-query with each #n replaced by that part's answer."""

    def stand_in(reference: re.Match[str]) -> str:
        name = f"{task['parent']}.{reference[1]}"
        answer = tasks[name]["answer"] if name in task["needs"] else None
        return answer_as_written(answer)[:_LONGEST_STAND_IN] if answer else reference[0]

    return _REFERENCE.sub(stand_in, task["query"])


def _answers(parts: Sequence[Task]) -> str:
    return "\n\n".join(
        f"Part: {part['query']}\nIts answer: {(part['answer'] or '(none)')[-_LONGEST_QUOTE:]}"
        for part in parts
    )
