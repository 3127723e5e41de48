"""Takes credentials out of whatever a user, a log, a report or set_stats gets to see."""

import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

HIDDEN = "[removed]"
# The @ of an image's digest follows no login.
AT = r"@(?!sha256:)"
# In each pattern, the first group is what stays.
IN_ANY_TEXT = (
    re.compile(r"(://)[^/\s]{1,4096}(?=@)"),
    # A login without a scheme, or with a slash in its password. A port is no password.
    re.compile(rf"()(?<![\w.%+~-])[\w.%+~-]{{1,256}}:(?!//|\d+/)\S{{1,4096}}(?={AT})"),
    # A signed URL.
    re.compile(r"(://[^\s?#]{1,2048}[?#])[^\s'\"]+"),
    re.compile(r"((?:password|passwd|token|api[_-]?key)(?:=|['\"]: ?)['\"]?)[^\s'\"]+", re.IGNORECASE),
    re.compile(r"()\beyJ[\w.-]{20,}"),
    re.compile(r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----)[^-]*"),
)
WORDS = (
    r"pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|authorization|auth|cookie|(?:api|access|private)[_-]?key"
)
# These would garble our own sentences, which speak of Secrets and credentials.
IN_LOGS = (
    # The rest of the line goes, as a value can hold spaces and quotes.
    re.compile(
        rf"((?:{WORDS})[\w-]{{0,20}}\\?[\"']?[ \t]*[:=]|--[\w-]{{0,30}}(?:{WORDS})[ \t]|\bBearer[ \t]).*", re.IGNORECASE
    ),
    re.compile(r"([?&][\w-]{0,30}(?:sig|signature|key|keyid)=)[^&\s]+", re.IGNORECASE),
    # A key's body, whose first line may have been cut off with the start of the log.
    re.compile(r"^()[A-Za-z0-9+/=]{40,}\r?$", re.MULTILINE),
)
# A git URL such as ssh://git@host holds no secret.
LOGIN = re.compile(rf"(?<!ssh)://[^/\s]{{0,4096}}@|[^\s:]:(?!//|\d+/|\s)[^\n]{{1,4096}}?{AT}")


def redact(text: str, patterns: tuple[re.Pattern[str], ...] = IN_ANY_TEXT) -> str:
    for pattern in patterns:
        text = pattern.sub(rf"\1{HIDDEN}", text)
    return text


def redact_log(text: str) -> str:
    return redact(text, IN_ANY_TEXT + IN_LOGS)


def redact_input(text: str) -> str:
    """For one value that is wrong anyway. Whatever stands before an @ or after a ? may be a credential."""
    text = re.sub(rf"(?s)\A.*{AT}", f"{HIDDEN}@", text)
    return redact(re.sub(r"(?s)\?.+", f"?{HIDDEN}", text))


def has_login(text: str) -> bool:
    return "@" in text and bool(LOGIN.search(text))


def throughout(value: Any, change: Callable[[str], str] = redact) -> Any:
    """The value with each text in it changed, keys too."""
    if isinstance(value, str):
        return value if (changed := change(value)) == value else changed
    if isinstance(value, dict):
        return {throughout(key, change): throughout(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(throughout(item, change) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{item.name: throughout(getattr(value, item.name), change) for item in fields(value)})
    return value
