"""How the scorer learns: from the graph alone, from an LLM's wording, or from labelled pairs."""
