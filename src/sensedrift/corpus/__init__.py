"""Read input files into documents, and assign each document to a period."""
