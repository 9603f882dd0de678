"""The batch protocol, the compiled core beneath it, and the registry of names."""
