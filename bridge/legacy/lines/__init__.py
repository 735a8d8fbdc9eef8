"""A dialect's grammar and table, and each kind of line, read and written for both sides."""
