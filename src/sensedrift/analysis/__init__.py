"""Turn words with their usages and senses into the tables of a result."""
