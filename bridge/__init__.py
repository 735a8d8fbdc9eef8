"""Connects engines and hosts that speak UCI-style text protocols with SEI."""

__version__ = "0.1.0"
