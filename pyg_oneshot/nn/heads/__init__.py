"""Few-shot heads, which score queries against the examples of each relation."""
