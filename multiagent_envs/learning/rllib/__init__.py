"""The classes that RLlib runs, and configs for them."""
