"""The bytes of a user's file, unpacked and within the size limit."""

import gzip
import io
import zlib
from pathlib import Path

from graph_agents.errors import InputError

MAX_BYTES = 2 << 30
MAX_EXPANSION = 200  # real tables pack 3 to 20 times; checked only past the size below
ANY_EXPANSION_BYTES = 128 << 20
_DEFLATE_MAX_EXPANSION = 1032


def read_contents(path: Path) -> bytes:
    """Read a file, gzipped or not."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file in it.")
    size = path.stat().st_size
    check_size(path, size, size)
    data = path.read_bytes()
    return _gunzip(path, data) if data.startswith(b"\x1f\x8b") else data


def check_size(path: Path, packed: int, unpacked: int) -> None:
    """Refuse contents that would fill the memory."""
    if unpacked > MAX_BYTES:
        raise InputError(f"{path} holds more than the limit of {MAX_BYTES >> 20:,} MiB.")
    if unpacked > max(ANY_EXPANSION_BYTES, packed * MAX_EXPANSION):
        raise InputError(
            f"{path} unpacks to more than the limit of {MAX_EXPANSION} times its size: "
            "unpack it first if that is right."
        )


def _gunzip(path: Path, data: bytes) -> bytes:
    # The stated size refuses most large files at once. It wraps at 4 GiB, so we count as well.
    stated = int.from_bytes(data[-4:], "little")
    if MAX_BYTES < stated <= len(data) * _DEFLATE_MAX_EXPANSION:
        raise InputError(
            f"{path} is cut short, or unpacks to more than the limit of {MAX_BYTES >> 20:,} MiB."
        )
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    try:
        with gzip.open(packed) as file:
            while chunk := file.read(1 << 22):
                unpacked.write(chunk)
                # Against the part read so far, or a large bomb would get 2 GiB before it is seen.
                check_size(path, packed.tell(), unpacked.tell())
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short: {error}.") from error
    return unpacked.getvalue()
