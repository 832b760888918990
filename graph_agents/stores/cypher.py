"""The pieces that queries are made of. Values are parameters; identifiers go through `quoted`."""

from graph_agents.errors import InputError
from graph_agents.stores.exposure import MAX_LIST_ITEMS, MAX_VALUE_LENGTH, Exposure


def quoted(identifier: str) -> str:
    r"""A label, type or property name as Cypher.

    Cypher decodes `\uXXXX` before it reads backticks, so a backslash is written that way too.
    """
    if not identifier or "\0" in identifier:
        raise InputError(f"Neo4j cannot store the name {identifier!r}.")
    return "`" + identifier.replace("\\", "\\u005C").replace("`", "``") + "`"


def texts(value: str, max_length: int = MAX_VALUE_LENGTH) -> str:
    """A property as a list of texts. Vectors and blobs give none, so they stay on the server."""
    return f"""[x IN CASE
        WHEN {value} IS :: LIST<STRING> THEN coalesce({value}[..{MAX_LIST_ITEMS}], [])
        WHEN {value} IS :: LIST<ANY> OR valueType({value}) STARTS WITH 'VECTOR' THEN []
        ELSE [toString({value})] END WHERE size(x) <= {max_length}]"""


def is_among(value: str, stored_as: str | None, parameter: str) -> str:
    """True where a property, as text, is in a list. Indexes serve strings and integers."""
    if stored_as == "STRING":
        return f"{value} IN {parameter}"
    if stored_as == "INTEGER":
        return f"{value} IN [t IN {parameter} WHERE toString(toInteger(t)) = t | toInteger(t)]"
    return f"any(t IN {texts(value)} WHERE t IN {parameter})"


def visible(node: str, exposure: Exposure) -> str:
    """True for a node that the exposure and the `$where` filter let through."""
    tests = [f"all(k IN keys($where) WHERE {_equals(node)})"]
    tests += [f"NOT {node}:{quoted(name)}" for name in exposure.hide]
    if exposure.labels is not None:
        allowed = " OR ".join(f"{node}:{quoted(label)}" for label in exposure.labels)
        tests.append(f"({allowed or 'false'})")
    return " AND ".join(tests)


def visible_edge(edge: str) -> str:
    """True unless the edge itself has a filtered property with another value."""
    return f"all(k IN keys($where) WHERE {edge}[k] IS NULL OR {_equals(edge)})"


def _equals(owner: str) -> str:
    return f"$where[k] IN {texts(f'{owner}[k]')}"
