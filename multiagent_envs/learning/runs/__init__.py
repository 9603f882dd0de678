"""A training run from start to finish: its settings, its loop and its folder."""
