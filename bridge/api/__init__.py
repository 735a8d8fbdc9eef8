"""The Python API, which `bridge` exports and docs/python.md describes."""
