"""A fake clock, and processes that live on it."""

import heapq
from collections import Counter, deque
from itertools import count


class World:
    """The clock, the session, and a record of what its engines did."""

    def __init__(self, rng):
        self.rng, self.now = rng, 0.0
        self.session = None
        self.temper = None  # how its sound engines differ: "slow", "deaf", "quiet" or "remote" (no CPU time)
        self.processes = []
        self.faults = []  # what engines did wrong on purpose
        self.unknown_faults = 0  # how many were planned in or after a command that the bridge cannot read
        self.most_faults = float("inf")  # after so many, they are sound
        self.next_fault = None  # for the next search, whatever else holds
        self.abuses = []  # what they were asked that a real one would not survive
        self.passed = Counter()  # the host's own lines that an engine of its dialect may hear, though unknown
        self.searches = []  # one for each `go`, in any process
        self._events, self._order = [], count()

    def at(self, when, action):
        heapq.heappush(self._events, (when, next(self._order), action))

    @property
    def next_event(self):
        return self._events[0][0] if self._events else float("inf")

    def run(self, until, stop=lambda: False):
        while not stop() and not (self.session and self.session.status is not None):
            timer = self.session.deadline if self.session else float("inf")
            due = min(timer, self.next_event)
            if due > until:
                self.now = until
                return
            self.now = max(self.now, due)
            if due == timer:
                self.session.tick(self.now)
            else:
                heapq.heappop(self._events)[2]()


class Process:
    """Both of its pipes keep their order, but take time and cut lines anywhere."""

    backlog, pid = 0, 4242

    def __init__(self, world, start_ms=0):
        self.world, self.rng = world, world.rng
        self.said, self.status, self.ended, self.frozen = [], None, False, False
        self._in, self._out = world.now + start_ms, world.now
        self._unread, self._paused_until = deque(), self._in
        self._cpu, self._cpu_at, self._stalled_until = 0, world.now, 0
        assert all(process.ended for process in world.processes), "two engines at once"
        world.processes.append(self)

    def write(self, data):
        assert not self.ended, "a write to an engine that was ended"
        self._in = max(self._in, self.world.now + self.rng.random() / 4)
        self._unread += data.decode().split("\n")[:-1]
        self.later(0, self._read_on, self._in)

    def _read_on(self):
        while self._unread and self.running and self.world.now >= self._paused_until:
            self.read(self._unread.popleft())

    def read_again(self, lines):
        """These were put aside, and come before all that is unread."""
        self._unread.extendleft(reversed(lines))
        self._read_on()

    def pause(self, ms):
        self._paused_until = self.world.now + ms
        self.later(0, self._read_on, self._paused_until)

    def stall(self, ms):
        """As SIGSTOP and then SIGCONT."""
        self.cpu_ms()
        self._stalled_until = self.world.now + ms

    def cpu_ms(self):
        """Asked only now and then, so it is enough to know whether it is at work now."""
        ran = max(self.world.now - max(self._cpu_at, self._stalled_until), 0)
        self._cpu += ran * (self.running and self.at_work())
        self._cpu_at = self.world.now
        return self._cpu

    def at_work(self):
        return self.world.now < self._paused_until

    def end(self, grace_ms, busy_ms=0):
        self.ended = True

    @property
    def running(self):
        return not (self.ended or self.frozen or self.status is not None)

    def later(self, ms, action, when=None):
        def act():
            if self.world.now < self._stalled_until:
                self.world.at(self._stalled_until, act)
            elif self.running:
                action()

        self.world.at(when or self.world.now + ms, act)

    def say(self, *lines, whole=False):
        self.said += lines
        data = "".join(f"{line}\n" for line in lines).encode()
        cut = len(data) if whole or self.rng.random() < 0.9 else self.rng.randrange(len(data))
        for part in filter(None, (data[:cut], data[cut:])):
            self._deliver("engine_data", part)

    def die(self, status=101):
        self.status = status
        self._deliver("engine_stderr", b"panicked\n")
        self._deliver("engine_ended", status)

    def _deliver(self, handler, value):
        world = self.world
        self._out = max(self._out, world.now + self.rng.random() / 2)
        world.at(
            self._out,
            lambda: self.ended or not world.session or getattr(world.session, handler)(world.now, value),
        )

    def read(self, line):
        raise NotImplementedError
