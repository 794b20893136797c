"""Conventional column names, in order of priority."""

TEXT_COLUMNS = (
    "full_text", "text", "fulltext", "content", "contents", "body", "selftext", "sentence",
    "context", "transcript", "speech", "article", "passage", "paragraph", "utterance", "tweet",
    "texte", "texto", "testo", "tekst", "inhalt", "текст", "abstract", "ab",
)  # fmt: skip
DATE_COLUMNS = (
    "year", "first_edition", "publication_year", "pub_year", "year_published", "jahr", "année",
    "año", "anno", "år", "год", "date", "datum", "fecha", "дата", "publication_date", "pub_date",
    "pubdate", "date_published", "published", "published_at", "datefrom",
)  # fmt: skip
FALLBACK_DATE_COLUMNS = (
    "created", "created_at", "created_utc", "datetime", "timestamp", "timestamp_ms",
    "reference_year", "decade", "century", "time", "from", "py",
)  # fmt: skip
"""Record timestamps and coarse dates. They can only refine the date of another column."""
PERIOD_COLUMNS = ("period", "grouping", "era", "epoch")
GROUP_COLUMNS = (
    *PERIOD_COLUMNS, "group", "corpus", "subcorpus", "genre", "region", "variety", "dialect",
    "register", "domain", "category",
)  # fmt: skip
NAME_COLUMNS = (
    "document",
    "document_id",
    "doc_id",
    "doc",
    "text_id",
    "file",
    "filename",
    "id",
    "title",
)
