"""BombeRLe's agent folders: playing them, and writing them."""
