"""The decision process, GARNet and its training: arrays and PyTorch, with no LangChain."""
