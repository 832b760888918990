"""Scoring and baselines, shared by `graph-agents eval` and the benchmarks."""
