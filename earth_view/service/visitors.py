"""Who a visitor of a public service is: the holder of a key, or else an address."""

import hashlib
import ipaddress
import re
from collections.abc import Iterable

from earth_view.runtime.callers import ANYONE, Visitor, current_payer
from terrain.errors import InvalidInputError

KEY_HEADER = "X-Visitor-Key"
_SOUND_KEY = re.compile(r"[\w.~-]{16,200}", re.ASCII)
# One connection to the internet has at least so long a prefix of IPv6 addresses to itself.
_PREFIX = 64


def identify(key: str | None, address: str | None) -> Visitor:
    """A key is a secret that the client makes up. Only its digest is kept."""
    network = _network(address or "")
    if key is None:
        return Visitor(network, network)
    if not _SOUND_KEY.fullmatch(key):
        raise InvalidInputError(f"{KEY_HEADER}: should be 16 to 200 random letters, digits or any of . _ ~ -")
    return Visitor(hashlib.sha256(key.encode()).hexdigest()[:32], network)


def has_key(visitor: Visitor) -> bool:
    return visitor.id != visitor.address


def asker() -> Visitor:
    """Who has sent the request in hand."""
    return payer.visitor if (payer := current_payer.get()) else ANYONE


def proxy_networks(proxies: Iterable[str]) -> list[str]:
    """Each of IPv4 also as a socket that listens on `::` sees it."""
    networks = []
    for text in proxies:
        try:
            network = ipaddress.ip_network(text)
        except ValueError:
            raise InvalidInputError(
                f"--proxy: should be an IP address or a network, such as 127.0.0.1, not {text!r}"
            ) from None
        networks.append(str(network))
        if network.version == 4:
            networks.append(f"::ffff:{network.network_address}/{96 + network.prefixlen}")
    return networks


def _network(text: str) -> str:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), _PREFIX), strict=False))
