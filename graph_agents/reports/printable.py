"""Text that cannot drive the terminal, whatever a file or a model put in it."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str, *, keep: str = "") -> str:
    """With a space for each control character that is not in `keep`."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else " ", text)
