"""Find the process that serves a port on this machine."""

import socket
from contextlib import suppress
from typing import NamedTuple

import psutil

from benchlake.errors import BenchlakeError
from benchlake.runners.endpoint.server import Endpoint

# These listen on behalf of a server elsewhere, so their own memory says nothing.
_TUNNELS = {"ssh", "sshd", "kubectl", "cloudflared", "tailscaled"}
_PROXIES = {"docker-proxy", "com.docker.backend", "rootlessport", "gvproxy", "socat", "nginx", "caddy"}


class Listener(NamedTuple):
    pid: int | None
    is_model_here: bool
    obstacle: str | None
    """Why there is no process to measure."""


def is_this_machine(endpoint: Endpoint) -> bool:
    own = {address.address for addresses in psutil.net_if_addrs().values() for address in addresses}
    return endpoint.is_loopback or endpoint.hostname in {socket.gethostname().lower(), *own}


def check_pid(pid: int) -> None:
    try:
        psutil.Process(pid).memory_info()
    except psutil.AccessDenied:
        raise BenchlakeError(
            f"Process {pid} cannot be read by this user. Give --declared-memory-mib instead."
        ) from None
    except (psutil.NoSuchProcess, ValueError, OverflowError):
        raise BenchlakeError(f"No process has the id {pid}. Give the server's, or leave --pid out.") from None


def find_server(port: int) -> Listener:
    listeners = _listeners(port)
    # Workers inherit their parent's socket, and are counted as its children.
    roots = sorted(pid for pid, (parent, _) in listeners.items() if parent not in listeners)
    if not roots:
        return Listener(None, True, f"No process that this user can see listens on port {port}")
    name = listeners[roots[0]][1]
    if name in _TUNNELS | _PROXIES:
        return Listener(None, name not in _TUNNELS, f"Port {port} is forwarded by {name}")
    return Listener(roots[0], True, None)


def _listeners(port: int) -> dict[int, tuple[int, str]]:
    """Each listening process's parent and name. macOS gives the system-wide list to root alone."""
    listeners = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            sockets = process.net_connections("tcp")
            if any(each.status == psutil.CONN_LISTEN and each.laddr.port == port for each in sockets):
                listeners[process.pid] = (process.ppid(), process.name())
    return listeners
