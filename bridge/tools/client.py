"""An SEI host in our own process, for the commands that use a bridged engine themselves."""

from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from bridge.errors import EngineError
from bridge.log import Log
from bridge.model import Description
from bridge.sei.engine import read_event
from bridge.sei.envelope import encode
from bridge.sei.events import Fields, read_hello
from bridge.sei.requests import VERSION
from bridge.settings.adapter import Adapter
from bridge.settings.table import SEI
from bridge.shell.relay import Relay, open_relay


class Client:
    backlog = 0
    relay: Relay
    description: Description

    def __init__(self) -> None:
        self._id = 0
        self._ends: deque[Fields] = deque()
        self._arrived = trio.Event()

    def write(self, data: bytes) -> None:
        if (event := read_event(data.decode())) and event["ev"] != "info":
            self._ends.append(event)
            self._arrived.set()

    async def ask(self, op: str, **fields: object) -> Fields:
        """The request's `done`."""
        self._id += 1
        self.relay.send(encode({"id": self._id, "op": op, **fields}) + b"\n")
        while not self._ends:
            self._arrived = trio.Event()
            await self._arrived.wait()
        event = self._ends.popleft()
        if event["ev"] == "error":
            raise EngineError(event["message"])
        return event


@asynccontextmanager
async def open_client(adapter: Adapter, log: Log) -> AsyncIterator[Client]:
    client = Client()
    async with open_relay(adapter.with_settings(host=SEI), client, log.warnings_only()) as client.relay:
        client.description = read_hello(await client.ask("hello", versions=[VERSION]))
        yield client
