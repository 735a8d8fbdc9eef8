"""The log that an adapter asks for, shared by the commands and the Python API."""

from bridge.log import Log
from bridge.settings.schema import Settings


def log_of(settings: Settings) -> Log:
    return Log(settings.log_level, settings.log_file, settings.transcript, settings.verbose)
