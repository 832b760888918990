"""What happened on past queries, and what that predicts for a new one."""
