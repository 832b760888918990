"""Files of questions, with or without their answers."""

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike
from graph_agents.files.tables import ROW, read_table
from graph_agents.retrieval.parsing import check_question
from graph_agents.retrieval.teaching.fitting import Pair

_QUESTION = {"question": ("questions", "query", "text", "q")}
_ANSWERS = {"answers": ("answer", "expected", "gold", "a")}


def read_questions(path: PathLike) -> list[str]:
    """One for each row, so results line up with the file."""
    table = read_table(path, _QUESTION, row_numbers=True)
    return [_checked(path, row, text or "") for text, row in table.iter_rows()]


def read_pairs(path: PathLike) -> list[Pair]:
    pairs = []
    table = read_table(path, _QUESTION | _ANSWERS, lists=["answers"], row_numbers=True)
    for text, answers, row in table.select("question", "answers", ROW).iter_rows():
        if not text or not answers:
            raise InputError(f"{path}, row {row}: it needs a question and at least one answer.")
        pairs.append(Pair(_checked(path, row, text), answers))
    if not pairs:
        raise InputError(f"{path} holds no questions.")
    return pairs


def _checked(path: PathLike, row: int, text: str) -> str:
    try:
        check_question(text)
    except InputError as error:
        raise InputError(f"{path}, row {row}: {error}") from None
    return text
