"""`hunter-prey-v0`, `hunters-v0` and `ecosystem-v0`."""
