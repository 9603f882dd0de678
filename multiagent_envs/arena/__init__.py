"""Matches between players, with their reports, ratings, replays and servers."""
