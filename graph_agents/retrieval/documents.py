"""A result as LangChain documents."""

from langchain_core.documents import Document

from graph_agents.retrieval.context import path_lines
from graph_agents.retrieval.results import SearchResult, plain


def as_documents(result: SearchResult) -> list[Document]:
    """One for each answer. A chain may show only the text, so every caveat is in the text too."""
    total = f"{'at least ' * result.truncated}{result.total}"
    noun = "Candidate" if result.status == "partial" else "Answer"
    shared = {"status": result.status, "total": result.total, "truncated": result.truncated}
    documents = []
    for rank, answer in enumerate(result.answers, start=1):
        lines = [f"{noun} {rank} of {total}: {answer.name}", *path_lines([answer], result.facts)]
        lines += [f"Note: {note}" for note in result.notes]
        lines += [f"Source: {text}" for text in result.sources if rank == 1]
        documents.append(Document("\n".join(lines), metadata=plain(answer) | shared))
    return documents
