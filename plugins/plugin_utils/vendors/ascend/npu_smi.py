"""Reads what npu-smi prints. Columns are found by their labels, because they move between chips and releases."""

import re
from typing import Any

from .npu_smi_errors import NpuSmiError, damaged, diagnose
from .npu_smi_table import Block, Layout, Row, read_layout, read_row, split_blocks

__all__ = ["NpuSmiError", "parse_fields", "parse_info"]

# Sixteen busy chips print about 10 KB.
MAX_CHARACTERS = 2**20

_ANSI = re.compile(r"\x1b(?:\[[0-9;?]{0,32}[A-Za-z]|\(B)")
_TOOL_VERSION = re.compile(r"npu-smi\s+(v?[0-9][^\s|]*)", re.IGNORECASE)
_DRIVER_VERSION = re.compile(r"Version\s*:\s*([^\s|]+)", re.IGNORECASE)
_IDLE = re.compile(r"\|\s*No (?:running )?process(?:.*\bNPU\s+([0-9]{1,10})\b)?", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]{1,10}")
_USAGE = re.compile(r"[^\s/]+\s*/\s*([0-9]{1,15}(?:\.[0-9]+)?|NA|-)")
_BUS_ID = re.compile(r"(?:[0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-9a-f]", re.IGNORECASE)
_NOT_AVAILABLE = ("NA", "N/A", "-", "--")
_MB_PER_UNIT = {"": 1, "mb": 1, "mib": 1, "gb": 1024, "gib": 1024}

_NPU = ("npu", "npuid")
_CHIP = ("chip", "chipid")
_NAME = ("name", "chipname", "devicename")
_HEALTH = ("health", "healthstatus")
_PID = ("processid", "pid")
# Where a chip has both, models live in HBM, and A2 and later print 0 / 0 for the other.
_MEMORY = ("hbmusage", "memoryusage", "ddrusage")


def parse_info(text: str) -> dict[str, Any]:
    """The versions, chips and processes in the output of `npu-smi info`.

    `process_count` is None where the output does not say, as with releases that print no process table.
    """
    text = _plain(text)
    blocks = split_blocks(text)
    banner = next((row.text for block in blocks for row in block.rows if _is_banner(row)), "")
    chips: list[dict[str, Any]] = []
    processes: list[dict[str, Any]] = []
    idle: list[int | None] = []
    layouts: list[Layout] = []
    keys: set[str] = set()
    for block in blocks:
        rows = [row for row in block.rows if not _is_banner(row)]
        if not rows:
            continue
        if _is_header(rows):
            layouts = [read_layout(row) for row in rows]
            keys = {column.key for layout in layouts for cell in layout for column in cell}
        elif not layouts:
            raise damaged(f"line {rows[0].number} has no header above it")
        elif keys.intersection(_PID):
            for row in rows:
                if found := _IDLE.match(row.text):
                    idle.append(int(found[1]) if found[1] else None)
                else:
                    processes.append(_process(row, layouts[0]))
        elif keys.intersection(_HEALTH):
            chips += _chips(rows, layouts)
    if not chips:
        error = diagnose(text)
        raise damaged("it lists no chip") if banner and error.code is None else error
    if keys.intersection(_HEALTH):
        _check_closed(blocks)
    _check_ids(chips, {process["npu_id"] for process in processes} | {npu for npu in idle if npu is not None})
    return {
        "smi_version": _search(_TOOL_VERSION, banner),
        "driver_version": _search(_DRIVER_VERSION, banner),
        "chips": chips,
        "processes": processes,
        "process_count": len(processes) if processes or idle else None,
    }


def parse_fields(text: str) -> dict[str, str]:
    """The `Key : value` lines of `npu-smi info -t board` and its like. Of a repeated key, the first counts."""
    text = _plain(text)
    entries: list[tuple[str, list[str]]] = []
    value_column = 0
    for line in text.expandtabs().splitlines():
        key, colon, value = line.partition(":")
        if entries and line.strip() and len(line) - len(line.lstrip()) >= value_column:
            entries[-1][1].append(line.strip())
        elif colon and key.strip():
            entries.append((key.strip(), [value.strip()]))
            value_column = len(key) + 1
    fields: dict[str, str] = {}
    for key, parts in entries:
        fields.setdefault(key, " ".join(parts).strip())
    # The loader's and the shell's complaints have colons too.
    if not fields or any(key.endswith(("npu-smi", "sh", "sudo")) and key.islower() for key in fields):
        raise diagnose(text)
    return fields


def _plain(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise NpuSmiError(
            f"The output has {len(text)} characters, more than the {MAX_CHARACTERS} that npu-smi could print",
            "Pass the output of one npu-smi call.",
        )
    # A table copied from a web page has no-break spaces.
    return _ANSI.sub("", text).removeprefix("\ufeff").replace("\xa0", " ")


def _search(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return found[1] if found else ""


def _is_banner(row: Row) -> bool:
    return row.text[1:].lstrip().lower().startswith("npu-smi")


def _is_header(rows: list[Row]) -> bool:
    """Every row of data has a word that starts with a digit, and no label does."""
    return not any(re.search(r"[\s|][0-9]", row.text) or _IDLE.match(row.text) for row in rows)


def _chips(rows: list[Row], layouts: list[Layout]) -> list[dict[str, Any]]:
    height = len(layouts)
    if len(rows) % height:
        raise damaged(f"the chip at line {rows[0].number} lacks one of its {height} rows")
    units = {column.key: column.unit for layout in layouts for cell in layout for column in cell}
    return [_chip(rows[start : start + height], layouts, units) for start in range(0, len(rows), height)]


def _chip(rows: list[Row], layouts: list[Layout], units: dict[str, str]) -> dict[str, Any]:
    values = dict.fromkeys(units, "")
    for row, layout in zip(rows, layouts, strict=True):
        values |= read_row(row, layout)
    line = rows[0].number
    name, health, bus_id = _pick(values, _NAME), _pick(values, _HEALTH), values.get("busid", "NA")
    if not name or not health or not health[0].isalpha():
        raise damaged(f"the chip at line {line} has no name or no health")
    if bus_id not in _NOT_AVAILABLE and not _BUS_ID.fullmatch(bus_id):
        raise damaged(f"the chip at line {line} has {bus_id!r} as its bus address")
    totals = [_total_mb(values[key], units[key], line) for key in _MEMORY if key in values]
    return {
        "npu_id": _number(_pick(values, _NPU), "NPU id", line),
        "chip_id": _number(_pick(values, _CHIP, "0"), "chip id", line),
        "name": name,
        "health": health,
        "bus_id": None if bus_id in _NOT_AVAILABLE else bus_id,
        "memory_total_mb": next((total for total in totals if total), None),
    }


def _process(row: Row, layout: Layout) -> dict[str, Any]:
    values = read_row(row, layout)
    return {
        "npu_id": _number(_pick(values, _NPU), "NPU id", row.number),
        "chip_id": _number(_pick(values, _CHIP, "0"), "chip id", row.number),
        "pid": _number(_pick(values, _PID), "process id", row.number),
        "name": _pick(values, ("processname", "name")),
    }


def _pick(values: dict[str, str], keys: tuple[str, ...], default: str = "") -> str:
    return next((values[key] for key in keys if key in values), default)


def _number(value: str, what: str, line: int) -> int:
    if not _NUMBER.fullmatch(value):
        raise damaged(f"the entry at line {line} has {value!r} as its {what}")
    return int(value)


def _total_mb(usage: str, unit: str, line: int) -> int | None:
    if usage in _NOT_AVAILABLE:
        return None
    found = _USAGE.fullmatch(usage)
    if not found or unit not in _MB_PER_UNIT:
        raise damaged(f"the chip at line {line} has {usage!r} where used / total memory in MB belongs")
    return None if found[1] in _NOT_AVAILABLE else round(float(found[1]) * _MB_PER_UNIT[unit])


def _check_closed(blocks: list[Block]) -> None:
    """A double rule closes a card. A single one parts the chips of one card, or opens the process table."""
    if "=" not in blocks[-1].rules[-1] and any("=" in rule for block in blocks for rule in block.rules):
        raise damaged(f"more should follow line {blocks[-1].rows[-1].number}")


def _check_ids(chips: list[dict[str, Any]], npus_with_processes: set[int]) -> None:
    seen = set()
    for chip in chips:
        identity = (chip["npu_id"], chip["chip_id"])
        if identity in seen:
            raise damaged(f"it lists chip {identity[1]} of NPU {identity[0]} twice")
        seen.add(identity)
    if missing := npus_with_processes - {chip["npu_id"] for chip in chips}:
        raise damaged(f"NPU {min(missing)} is in the process table but not among the chips")
