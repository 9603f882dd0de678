"""`battlesnake-v0`."""
