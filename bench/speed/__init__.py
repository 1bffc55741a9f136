"""scripts/bench: the product and its peers, timed in turn."""
