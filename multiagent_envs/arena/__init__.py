"""Matches between players, and what comes of them."""
