"""Reading users' tables, and saving what the package learns."""
