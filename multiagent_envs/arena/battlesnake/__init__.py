"""Battlesnake in the arena: its HTTP API in both directions, its logs, and search."""
