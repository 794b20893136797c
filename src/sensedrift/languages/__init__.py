"""Spelling, words, sentences and lemmas: all that is particular to a language."""
