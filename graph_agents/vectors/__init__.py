"""Embedding, its cache, and nearest neighbours."""
