"""Annotation of usage pairs: which pair to ask about next, and when to stop."""
