"""GNN-RAG."""
