"""The player protocol, and loading players by name or path."""
