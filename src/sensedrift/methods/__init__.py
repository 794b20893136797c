"""One module per method, behind one protocol: its senses, its score and its methods paragraph."""
