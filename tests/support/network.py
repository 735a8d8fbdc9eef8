"""Another machine, on loopback: an `sshd` with keys of its own, behind a relay that can be cut."""

import getpass
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from queue import SimpleQueue

import psutil

from tests.support import missing, program
from tests.support.processes import wait_until

LOOPBACK = "127.0.0.1"


class Connection:
    """Carries bytes both ways, each `delay` seconds late."""

    def __init__(self, near, far, delay):
        self._ends, self._delay, self._is_silent = (near, far), delay, False
        for source, target in ((near, far), (far, near)):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            queue = SimpleQueue()
            threading.Thread(target=self._read, args=(source, queue), daemon=True).start()
            threading.Thread(target=self._write, args=(target, queue), daemon=True).start()

    def _read(self, source, queue):
        with suppress(OSError):
            while data := source.recv(65536):
                queue.put((time.monotonic() + self._delay, data))
        queue.put(None)

    def _write(self, target, queue):
        with suppress(OSError):
            for due, data in iter(queue.get, None):
                time.sleep(max(due - time.monotonic(), 0))
                if not self._is_silent:
                    target.sendall(data)
            if not self._is_silent:
                target.shutdown(socket.SHUT_WR)

    def go_silent(self):
        """Neither end hears any more, not even that the other has closed."""
        self._is_silent = True

    def close(self):
        for end in self._ends:
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)


class Network:
    """Passes each connection to its own port on to `port`."""

    def __init__(self, port):
        self.delay, self.connections = 0, []
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection((LOOPBACK, port))
                self.connections.append(Connection(near, far, self.delay))

    def close(self):
        with suppress(OSError), self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
        for connection in self.connections:
            connection.close()


@contextmanager
def another_machine(folder, server_lines):
    """Gives the network and the `sshd`. `ssh -F folder/ssh_config engine-host` logs in there."""
    sshd = shutil.which("sshd", path="/usr/sbin") or missing("sshd")
    if os.getuid() == 0:
        os.makedirs("/run/sshd", 0o755, exist_ok=True)  # as root, `sshd` insists on this empty folder
    for key in ("host_key", "user_key"):
        subprocess.run(
            [program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True
        )
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    (folder / "sshd_config").write_text(f"""
        ListenAddress {LOOPBACK}:{port}
        HostKey "{folder}/host_key"
        AuthorizedKeysFile "{folder}/user_key.pub"
        AuthenticationMethods publickey
        SetEnv "HOME={folder}"
        PermitUserRC no
        StrictModes no
        PidFile none
        {server_lines}
    """)
    network, log = Network(port), folder / "sshd.log"
    (folder / "known_hosts").write_text("engine-host " + (folder / "host_key.pub").read_text())
    (folder / "ssh_config").write_text(f"""
        HostName {LOOPBACK}
        Port {network.port}
        User {getpass.getuser()}
        HostKeyAlias engine-host
        IdentityFile "{folder}/user_key"
        IdentitiesOnly yes
        IdentityAgent none
        UserKnownHostsFile "{folder}/known_hosts"
        GlobalKnownHostsFile none
        StrictHostKeyChecking yes
    """)
    log.touch()
    server = psutil.Popen([sshd, "-D", "-f", folder / "sshd_config", "-E", log])
    try:
        wait_until(lambda: "Server listening" in log.read_text() or server.poll() is not None)
        assert server.poll() is None, log.read_text()
        yield network, server
    finally:
        network.close()
        server.terminate()
        server.wait()
