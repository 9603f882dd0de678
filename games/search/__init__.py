"""Search for games of simultaneous moves, guided by a compiled network. Each game supplies its own `Model`."""
