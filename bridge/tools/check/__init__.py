"""Examining an engine by speaking to it directly: `check`, and the trials that `init` shares."""
