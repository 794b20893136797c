"""Evaluation against gold data: agreement metrics, thresholds and answer files."""
