"""A small graph of true facts about scientists, to try things on."""

from pathlib import Path

SAMPLE_GRAPH = Path(__file__).with_name("sample.tsv")
