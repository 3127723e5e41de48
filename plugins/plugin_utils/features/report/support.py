"""Packs a node's logs for the vendor's support, within a size and without secrets."""

import io
import re
import tarfile

HIDDEN = "[removed]"
WORDS = (
    r"pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|authorization|auth|cookie|(?:api|access|private)[_-]?key"
)
SECRETS = (
    # The rest of the line goes, as a value can hold spaces and quotes.
    re.compile(
        rf"((?:{WORDS})[\w-]{{0,20}}\\?[\"']?[ \t]*[:=]|--[\w-]{{0,30}}(?:{WORDS})[ \t]|\bBearer[ \t]).*", re.IGNORECASE
    ),
    re.compile(r"(://)[^/\s]{1,512}(?=@)"),
    re.compile(r"([?&][\w-]{0,30}(?:sig|signature|key|keyid)=)[^&\s]+", re.IGNORECASE),
    re.compile(r"()\beyJ[\w.-]{20,}"),
    # A key's body, whose first line may have been cut off with the start of the log.
    re.compile(r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----)[^-]*"),
    re.compile(r"^()[A-Za-z0-9+/=]{40,}\r?$", re.MULTILINE),
)


def redact(text: str) -> str:
    for pattern in SECRETS:
        text = pattern.sub(rf"\1{HIDDEN}", text)
    return text


def pack(logs: dict[str, str], most_bytes: int) -> bytes:
    """Short logs stay whole, and the long ones share what is left, from their ends."""
    cleaned = sorted(
        ((name, redact(text).encode(errors="replace")) for name, text in logs.items()), key=lambda item: len(item[1])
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
