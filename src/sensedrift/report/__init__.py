"""Render a result as a page, figures and tables. No statistics are computed here."""
