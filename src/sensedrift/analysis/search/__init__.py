"""Search a whole vocabulary: choose its words, screen them, and confirm the candidates."""
