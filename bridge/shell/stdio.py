"""`sei-bridge run`: a session on stdin and stdout."""

import errno
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NoReturn

import trio

from bridge.errors import EngineError
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.first_line import FirstLine
from bridge.shell.pipes import Outlet, read_all, take_stdin
from bridge.shell.relay import Relay, open_relay, watch_signals
from bridge.shell.spawn import Tree
from bridge.shell.stderr import StderrCopy

Detect = Callable[[FirstLine], Awaitable[Adapter]]

_LAST_INPUT = 0.05  # seconds; a host that leaves in good order may close our output just before our input
_HOST_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)  # the last is what Windows says


async def run_on_stdio(
    adapter: Adapter,
    log: Log,
    started: Tree | None,
    signalled: list[int],
    may_run_alone: bool,
    detect: Detect | None = None,
) -> int:
    """`signalled` has the exit statuses of the signals that came before we could act on them.

    With `detect`, the `adapter` only stands in until the engine's protocol is found.
    """
    relay = first = launch = None
    output, stderr = Outlet(1), StderrCopy(log)
    work = trio.CancelScope()

    def interrupt(status: int) -> None:
        signalled.append(status)
        work.cancel()

    async with trio.open_nursery() as nursery:
        await nursery.start(watch_signals, interrupt)
        if signalled:
            work.cancel()
        for task in (output.run, output.watch_reader, stderr.run):
            nursery.start_soon(task)
        with work:
            if detect:
                first = FirstLine()
                nursery.start_soon(first.read)
                try:
                    adapter = await detect(first)
                except* EngineError as errors:  # the session tells the host, in the host's protocol
                    launch = partial(_cannot_start, errors.exceptions[0])
                    may_run_alone = False
            async with open_relay(
                adapter,
                output,
                log,
                started,
                stderr,
                host_can_wait=True,
                may_run_alone=may_run_alone,
                launch=launch,
            ) as relay:
                await converse(relay, output, nursery, first)
            await output.drain()  # for as long as the host holds the pipe open
        await stderr.drain()
        nursery.cancel_scope.cancel()
    if output.error and output.error.errno not in _HOST_GONE:
        log.error(f"cannot write the output: {output.error.strerror}")
    return (relay and relay.status) or (signalled[0] if signalled else 1 if output.error else 0)


def _cannot_start(error: BaseException, *_: object) -> NoReturn:
    raise error


async def converse(
    relay: Relay, output: Outlet, nursery: trio.Nursery, first: FirstLine | None = None
) -> None:
    """Serve the host on stdin, until the session is over."""
    output.on_drained = relay.tick
    nursery.start_soon(partial(_listen_after, first) if first else _listen, relay)
    nursery.start_soon(_watch_output, relay, output)
    await relay.finished.wait()


async def _listen(relay: Relay) -> None:
    await read_all(take_stdin(), relay.send, relay.host_valve)
    relay.close()


async def _listen_after(first: FirstLine, relay: Relay) -> None:
    await first.is_over.wait()
    relay.send(bytes(first.data))
    await _listen(relay)


async def _watch_output(relay: Relay, output: Outlet) -> None:
    await output.broken.wait()
    if not output.error:
        await trio.sleep(_LAST_INPUT)
    relay.finish(1)
