"""Hosted matches: seats for people in a browser and for other processes, over one WebSocket protocol."""
