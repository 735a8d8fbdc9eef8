"""Driving an engine that speaks a dialect."""
