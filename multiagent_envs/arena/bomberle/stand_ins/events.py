"""The names of the events. The host sets a constant for each."""
