"""Compute a distribution over senses for each usage from its vector."""
