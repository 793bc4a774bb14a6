"""Turn restrictions that bind ordinary cars."""

from typing import Any, NamedTuple


class Restriction(NamedTuple):
    from_way: int
    via_node: int | None
    via_ways: tuple[int, ...]
    to_ways: tuple[int, ...]
    is_only: bool
    """The turn is the only one allowed, rather than forbidden."""


def restrictions_of(relation: Any) -> list[Restriction] | None:
    """None if the relation lacks a member that it needs."""
    tags = relation.tags
    keys = ("restriction:motorcar", "restriction:motor_vehicle", "restriction")
    rule = next((tags[key] for key in keys if key in tags), "")
    exempt = {name.strip() for name in tags.get("except", "").split(";")}
    if not rule.startswith(("no_", "only_")) or rule.endswith("_on_red") or "motorcar" in exempt:
        return []

    def members(role: str, kind: str) -> tuple[int, ...]:
        return tuple(member.ref for member in relation.members if (member.role, member.type) == (role, kind))

    nodes, ways, ends = members("via", "n"), members("via", "w"), members("to", "w")
    if not (members("from", "w") and ends and (nodes or ways)):
        return None
    node = None if ways else nodes[0]
    return [Restriction(way, node, ways, ends, rule.startswith("only_")) for way in members("from", "w")]
