"""Bulk work, in this process or on Ray."""
