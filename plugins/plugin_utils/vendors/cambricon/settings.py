"""Checks the lists and mappings among the npu_mlu_* variables."""

from __future__ import annotations

import re
from urllib.parse import unquote, urlsplit

from . import datafile
from .entries import known_keys, whole_number
from .errors import InputError
from .model import Json
from .release_sources import normalize_sha256

PACKAGE = re.compile(r"[A-Za-z0-9][\w.+-]*?[_-](\d+\.\d+\.\d+)[_-][\w.+-]*\.(deb|rpm)", re.ASCII)


def packages(entries: list[Json]) -> list[Json]:
    result = []
    for entry in entries:
        known_keys(entry, ("package", "url", "sha256"))
        url = str(entry.get("url") or "").strip()
        name = str(entry.get("package") or unquote(urlsplit(url).path.rpartition("/")[2])).strip()
        match = PACKAGE.fullmatch(name[:255])
        if not match or not re.match(r"https?://|$", url):
            raise InputError(f"{name!r} is not a deb or rpm under Cambricon's own name, with an http(s) URL if any")
        result.append(
            {"package": name, "version": match[1], "url": url, "sha256": normalize_sha256(entry.get("sha256"))}
        )
    return result


def mim_instances(entries: list[Json]) -> list[Json]:
    for entry in entries:
        known_keys(entry, ("profile", "name", "count"))
        if not re.fullmatch(r"[a-z0-9][a-z0-9.+]*", str(entry.get("name", "")).lower()):
            raise InputError("each entry needs the profile's name as `cnmon mim -c 0 -p` prints it, such as 2m.16gb")
    counts = [whole_number(entry.get("count", 1), "count") for entry in entries]
    if sum(counts) > 64:
        raise InputError(f"{sum(counts)} instances are more than any card holds; the list is for one card")
    return [
        {
            "profile": whole_number(entry.get("profile"), "profile", 0),
            "name": str(entry["name"]).lower(),
            "count": count,
        }
        for entry, count in zip(entries, counts, strict=True)
    ]


def commands(given: Json) -> Json:
    defaults = table("cambricon")["commands"]
    known_keys(given, tuple(defaults))
    for name, text in given.items():
        allowed = re.findall(r"{\w+}", defaults[name])
        if not isinstance(text, str) or not text.strip() or re.search("[{}]", re.sub("|".join(allowed), "", text)):
            raise InputError(f"{name} must be a command whose only placeholders are {' and '.join(allowed)}")
    return given
