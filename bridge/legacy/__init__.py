"""The UCI-style text protocols, each driven by its grammar and translation table."""
