"""Batches made from other batches."""
