"""The core and the batch on a GPU, with torch tensors in place of arrays."""
