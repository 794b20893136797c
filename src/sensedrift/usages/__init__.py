"""Queries on the index: select documents, find hits, count them and sample them."""
