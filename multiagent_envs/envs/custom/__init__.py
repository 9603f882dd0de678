"""Running users' own observations and rewards inside the built-in games."""
