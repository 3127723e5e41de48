# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: ini
short_description: An INI inventory as Windows editors save it
description:
  - Reads an INI inventory that starts with UTF-8's byte order mark, which C(ansible.builtin.ini) takes for a part of
    the first line. Every other file is left to the other plugins.
  - List it before C(ini) in C(enable_plugins).
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
# In ansible.cfg, under [inventory]:
# enable_plugins = host_list, script, auto, yaml, npuops.provision.ini, ini, toml
"""

import codecs
import tempfile
from pathlib import Path
from typing import Any

from ansible.plugins.inventory import ini


class InventoryModule(ini.InventoryModule):
    NAME = "npuops.provision.ini"

    def verify_file(self, path: str) -> bool:
        if not super().verify_file(path) or not Path(path).is_file():
            return False
        with open(path, "rb") as stream:
            return stream.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        with tempfile.TemporaryDirectory() as folder:
            plain = Path(folder, Path(path).name)
            plain.write_bytes(Path(path).read_bytes().removeprefix(codecs.BOM_UTF8))
            super().parse(inventory, loader, str(plain), cache)
