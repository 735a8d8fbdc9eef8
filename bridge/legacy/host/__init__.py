"""Facing a host that speaks a dialect."""
