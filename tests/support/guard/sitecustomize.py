"""Stops the tests, and each Python process that they start, from reaching any host but loopback.

An attempt fails, and is written to the file that the suite checks after each test.
"""

import ipaddress
import os
import sys


def _is_local(host):
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in (None, "", "localhost")
    return address.is_loopback or address.is_unspecified


def _guard(event, args):
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if not _is_local(host):
        with open(os.environ["NETWORK_GUARD_LOG"], "a") as log:  # noqa: PTH123
            print(host, file=log)
        raise PermissionError(f"tests must not contact {host}")


sys.addaudithook(_guard)
