"""Documents become Parquet shards of sentences, word forms and tokens, once."""
