"""Packs a node's logs for the vendor's support, within a size and without secrets."""

import io
import tarfile

from ...core.redaction import redact_log


def pack(logs: dict[str, str], most_bytes: int) -> bytes:
    """Short logs stay whole, and the long ones share what is left, from their ends."""
    cleaned = sorted(
        ((name, redact_log(text).encode(errors="replace")) for name, text in logs.items()),
        key=lambda item: len(item[1]),
    )
    buffer, room = io.BytesIO(), most_bytes - 2 * tarfile.BLOCKSIZE * len(logs)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for index, (name, content) in enumerate(cleaned):
            content = content[max(0, len(content) - room // (len(cleaned) - index)) :]
            room -= len(content)
            member = tarfile.TarInfo("/".join(part for part in name.split("/") if part.strip(".")))
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
