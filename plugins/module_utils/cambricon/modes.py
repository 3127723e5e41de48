"""Puts Cambricon cards in sMLU or MIM mode, now and at each boot: the driver keeps neither across one."""

from __future__ import annotations

import shlex
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import read, remove_unedited, replacing, text_hash
from ..base.programs import run, tail
from ..base.records import exclusive, load_state, mark_owned
from . import state

SCRIPT = Path("/usr/local/sbin/npuops-mlu-modes")
UNIT = Path("/etc/systemd/system/npuops-mlu-modes.service")
UNIT_TEXT = f"""\
[Unit]
Description=Modes of the Cambricon cards, from npuops.provision
After=systemd-modules-load.service
Before=kubelet.service k3s.service k3s-agent.service rke2-server.service rke2-agent.service

[Service]
Type=oneshot
RemainAfterExit=yes
TimeoutStartSec=600
ExecStart={SCRIPT}

[Install]
WantedBy=multi-user.target
"""
# Switching MIM resets the card, so a command may come before the card is back.
PREAMBLE = """\
#!/bin/sh
# Written by npuops.provision.
attempt() {
    for try in $(seq 60); do
        said=$("$@" 2>&1) && return
        case $said in
            *"mode is already"*) return ;;
            *"device is busy"* | *"Instance is in use"* | *"Out of resources"* | *"doesn't support"*) break ;;
        esac
        sleep 2
    done
    echo "$*: $said" >&2
    exit 1
}
"""


@exclusive()
def apply(smlu: bool, profiles: list[int], commands: dict[str, str], timeout: int) -> None:
    cards = state.cards()
    had_mim = load_state("owned").get("mlu_mode", {}).get("profiles")

    def line(name: str, card: Json, **values: object) -> str:
        return "attempt " + " ".join(
            shlex.quote(word.format(card=card["index"], **values)) for word in commands[name].split()
        )

    reset, wanted = [], []
    for card in cards:
        if card["smlu"]:
            reset.append(line("smlu_off", card))
        elif card["instances"] or had_mim:
            reset += [*(line("mim_destroy", card, instance=item) for item in card["instances"]), line("mim_off", card)]
        wanted += [line("smlu_on", card)] * smlu + [line("mim_on", card)] * bool(profiles)
        wanted += [line("mim_create", card, profile=profile) for profile in profiles]
    output = run(["sh"], timeout, stdin=PREAMBLE + "\n".join([*reset, *wanted, ""]))
    if output.code:
        raise NodeError(
            f"cnmon could not set the mode: {tail(output.text, 5)}\nCheck the mode's variables, and npu_mlu_commands."
        )
    if wanted:
        script = PREAMBLE + "\n".join([*wanted, ""])
        mark_owned("mlu_script", text_hash(script))
        for path, text, mode in ((SCRIPT, script, 0o755), (UNIT, UNIT_TEXT, 0o644)):
            with replacing(path, mode) as stream:
                stream.write(text.encode())
        enabled = run(["systemctl", "enable", UNIT.name])
        if enabled.code:
            raise NodeError(f"{UNIT.name} could not be enabled: {tail(enabled.text, 3)}")
    else:
        remove_unit()
    mark_owned("mlu_mode", {"smlu": smlu, "profiles": profiles})


def remove_unit() -> None:
    if UNIT.exists():
        run(["systemctl", "disable", UNIT.name])
    remove_unedited(UNIT, text_hash(UNIT_TEXT))
    # 0.2.0 recorded no hash.
    script = read(SCRIPT)
    remove_unedited(
        SCRIPT, load_state("owned").get("mlu_script", text_hash(script) if script.startswith(PREAMBLE) else "")
    )
