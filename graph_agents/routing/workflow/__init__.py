"""The LangGraph workflow that really runs planner, executor and summarizer steps."""
