"""GraphPlanner."""
