"""The browser app and its server: a thin layer over ``api``."""
