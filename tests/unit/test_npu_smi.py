import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.vendors.ascend.npu_smi import MAX_CHARACTERS, parse_fields, parse_info
from plugins.plugin_utils.vendors.ascend.npu_smi_errors import NpuSmiError

TABLE = """\
+--------------------------------------------------------------------+
| npu-smi 25.5.0             Version: 25.5.1                         |
+-------------------+--------------+---------------------------------+
| NPU   Name        | Health       | Power(W)  Temp(C)               |
| Chip  Device      | Bus-Id       | AICore(%) Memory-Usage(MB)      |
+===================+==============+=================================+
| 4     310P3       | OK           | NA        40                    |
| 0     0           | 0000:01:00.0 | 0         1000 / 44000          |
+-------------------+--------------+---------------------------------+
| 4     Ascend 310P | Alarm        | NA        41                    |
| 1     1           | NA           |           21000/ 43000          |
+===================+==============+=================================+
+-------------------+--------------+---------------------------------+
| NPU  Chip  VNPU   | Process id   | Process name | Process id in container |
+===================+==============+=================================+
| 4    1     100    | 77           | a|b 2        | 1                |
+===================+==============+=================================+
"""
CHIPS = [
    {"npu_id": 4, "chip_id": 0, "name": "310P3", "health": "OK", "bus_id": "0000:01:00.0", "memory_total_mb": 44000},
    {"npu_id": 4, "chip_id": 1, "name": "Ascend 310P", "health": "Alarm", "bus_id": None, "memory_total_mb": 43000},
]
LABELS = {
    "NPU": "{npu_id}",
    "Chip": "{chip_id}",
    "Name": "{name}",
    "Health": "{health}",
    "Bus-Id": "{bus_id}",
    "HBM-Usage(MB)": "12 / {memory_total_mb}",
    "Memory-Usage(MB)": "0/ 0",
    "NPU Util(%)": "3",
    "Fan Speed(RPM)": "NA",
}
chips = st.lists(
    st.fixed_dictionaries(
        {
            "npu_id": st.integers(0, 40000),
            "chip_id": st.integers(0, 3),
            "name": st.sampled_from(["910B4-1", "310", "Ascend910", "310Pvir02"]),
            "health": st.sampled_from(["OK", "Warning", "Critical", "UNKNOWN"]),
            "bus_id": st.integers(0, 255).map("0000:{:02X}:00.0".format),
            "memory_total_mb": st.integers(1, 200000),
        }
    ),
    min_size=1,
    max_size=8,
    unique_by=lambda chip: (chip["npu_id"], chip["chip_id"]),
)


@given(chips, st.permutations(list(LABELS)), st.sampled_from([1, 3]), st.sampled_from([1, 3]), st.integers(18, 30))
def test_any_layout_is_read_by_its_header(chips, labels, height, per_cell, width):
    def block(words):
        cells = ["".join(w.ljust(width) for w in words[i : i + per_cell]) for i in range(0, len(words), per_cell)]
        across = len(cells) // height
        rows = ["| " + "| ".join(cells[i : i + across]) + "|" for i in range(0, len(cells), across)]
        return [*rows, "+" + "=" * (len(rows[0]) - 2) + "+"]

    header = block(labels)
    lines = [header[-1], *header]
    for chip in chips:
        lines += block([LABELS[label].format(**chip) for label in labels])
    assert parse_info("\n".join(lines))["chips"] == chips


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", " \r\n"),
        TABLE.replace("OK", "\x1b[1;32mOK\x1b[0m"),
        "+ npu-smi info\n| a motd\nDrvMngGetConsoleLogLevel failed. (ret=4)\n" + TABLE + "$ ",
        TABLE.replace("\n", "\n    "),
        TABLE.replace(" ", "\xa0"),
    ],
)
def test_a_table_however_it_arrives(text):
    assert parse_info(text) == {
        "smi_version": "25.5.0",
        "driver_version": "25.5.1",
        "chips": CHIPS,
        "processes": [{"npu_id": 4, "chip_id": 1, "pid": 77, "name": "a|b 2"}],
        "process_count": 1,
    }


def chips_or_none(text):
    try:
        return parse_info(text)["chips"]
    except NpuSmiError:
        return None


def test_no_cut_and_no_lost_line_gives_fewer_chips():
    lines = TABLE.splitlines(keepends=True)
    damaged = [TABLE[:end] for end in range(len(TABLE))]
    damaged += ["".join(lines[:lost] + lines[lost + 1 :]) for lost in range(len(lines))]
    assert [text for text in damaged if chips_or_none(text) not in (None, CHIPS)] == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("| 1     1 ", "| 0     1 ", "chip 0 of NPU 4 twice"),
        ("| 4    1 ", "| 5    1 ", "NPU 5 is in the process table"),
        ("| OK  ", "|     ", "no health"),
        ("1000 / 44000", "1000        ", "used / total"),
        ("0000:01:00.0", "0000:01     ", "bus address"),
        ("| 4     310P3", "| x     310P3", "NPU id"),
    ],
)
def test_inconsistent_tables(old, new, message):
    with pytest.raises(NpuSmiError, match=message):
        parse_info(TABLE.replace(old, new))


@given(st.integers(0, len(TABLE)), st.integers(0, 80), st.text("|+-=/ \n09aN(", max_size=8))
def test_damage_never_gives_another_exception(start, length, junk):
    assert chips_or_none(TABLE[:start] + junk + TABLE[start + length :]) != []


@pytest.mark.parametrize("parse", [parse_info, parse_fields])
@pytest.mark.parametrize(
    ("text", "cause", "code"),
    [
        ("dcmi module initialize failed. ret is -8005", "did not start", -8005),
        ("dcmi model initialized failed. ret is -8020", "used by another", -8020),
        ("failed. ret is -8099", "-8099", -8099),
        ("npu-smi: error while loading shared libraries: libx.so: cannot open", "libx.so", None),
        ("bash: npu-smi: command not found", "not found", None),
        ("sh: 1: npu-smi: not found", "not found", None),
        (" \n", "printed nothing", None),
        ("Segmentation fault", "Segmentation fault", None),
        pytest.param("x" * (MAX_CHARACTERS + 1), "more than", None, id="huge"),
    ],
)
def test_errors_name_cause_and_fix(parse, text, cause, code):
    with pytest.raises(NpuSmiError) as raised:
        parse(text)
    assert cause in raised.value.cause
    assert raised.value.code == code
    assert str(raised.value).endswith(raised.value.fix)


@pytest.mark.parametrize(
    "unit", [" ", "+-", "|\n", "+\n", "\x1b[", "no such file ", "+\n|" + "a " * 490 + "|\n"], ids=range(7)
)
def test_the_largest_input_fails_quickly(unit):
    started = time.process_time()
    assert chips_or_none(unit * (MAX_CHARACTERS // len(unit))) is None
    assert time.process_time() - started < 5


def test_fields():
    text = "\tNPU ID   : 0\r\n\tBus Info : 0000:9D:00.0\n\tError    : one,\n\t           two: 2\n\n\tNPU ID   : 1\n"
    assert parse_fields(text) == {"NPU ID": "0", "Bus Info": "0000:9D:00.0", "Error": "one, two: 2"}


def test_public_samples(shared):
    labelled = sorted((shared / "samples/npu-smi").glob("*.json"))
    assert labelled
    for path in labelled:
        expected, text = json.loads(path.read_text()), path.with_suffix(".txt").read_text()
        if expected.get("error"):
            assert chips_or_none(text) is None, path.name
        else:
            parsed = parse_info(text)
            assert {key: parsed[key] for key in expected} == expected, path.name


def test_public_field_samples(shared):
    folder = shared / "samples/npu-smi"
    assert parse_fields((folder / "board-a3-26.1.0.txt").read_text())["Firmware Version"] == "9.0.0.6.200"
    assert parse_fields((folder / "health-310b4-alarm.txt").read_text())["Error Information"].endswith("abnormal")
