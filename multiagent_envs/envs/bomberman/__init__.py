"""`bomberman-v0` and `bomberman-options-v0`."""
