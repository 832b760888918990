"""Language models: a local one, closed choices, usage and budgets."""
