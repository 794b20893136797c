"""The cleaning stage, which the running text of every reader passes through.

Readers only extract text. They separate lines with a newline, blocks with a blank line and pages
with a form feed. Text without defects passes through unchanged, since usage identifiers hash it.
"""
