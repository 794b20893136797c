"""Dictionaries and published sense vectors."""
