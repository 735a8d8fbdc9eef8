"""SEI's requests and events, read and written for both sides."""
