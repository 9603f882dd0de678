"""Sampling on a GPU, in fixed shapes, so that a CUDA graph can hold a step."""
