"""Views of a batch for other libraries."""
