"""A strategy as a decision tree: its words, and its shapes."""
