"""The environments: each puts one simulator behind the batch protocol."""
