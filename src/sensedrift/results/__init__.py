"""What a run stores: its tables, its record and its directory."""
