"""Cambricon's device plugin: one endpoint for each resource of its mode."""

import argparse
import os
import sys
import threading
import time
from http.server import HTTPServer, SimpleHTTPRequestHandler

import cards

sys.path.append("/opt/lab/cluster/pods")
from endpoint import Endpoint
from wire import field

parser = argparse.ArgumentParser()
parser.add_argument("--mode", choices=["default", "env-share", "dynamic-smlu", "mim"], default="default")
parser.add_argument("--virtualization-num", type=int, default=1)
parser.add_argument("--min-dsmlu-unit", type=int, default=0)
parser.add_argument("--cnmon-path")
parser.add_argument("--enable-device-type", action="store_true")
options = parser.parse_args()


def amounts(card):
    base = cards.HARDWARE["chip"] if options.enable_device_type else "mlu"
    if options.mode == "env-share":
        return {f"{base}.share": options.virtualization_num}
    if options.mode == "dynamic-smlu":
        memory = cards.MEMORY_MB // options.min_dsmlu_unit if options.min_dsmlu_unit else 100
        return {f"{base}.smlu.vcore": 100, f"{base}.smlu.vmemory": memory} if card["smlu"] else {}
    if options.mode == "mim" and card["mim"]:
        names = list(card["instances"].values())
        return {f"{base}.mim-{name}": names.count(name) for name in names}
    return {} if card["smlu"] or card["mim"] else {base: 1}


def grant(device_ids):
    paths = {f"/dev/cambricon_dev{name.partition('-')[0]}" for name in device_ids} | {options.cnmon_path} - {None}
    return b"".join(field(2, field(1, path) + field(2, path)) for path in sorted(paths))


class Health(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/healthz" else 404)
        self.end_headers()


threading.Thread(target=HTTPServer(("", 30107), Health).serve_forever, daemon=True).start()
while not (state := cards.load()):
    time.sleep(0.5)
os.open("/dev/cambricon_ctl", os.O_RDONLY)
devices = {}
for index, card in enumerate(state["cards"]):
    for name, amount in (amounts(card) | {"real-mlu-counts": 1}).items():
        devices.setdefault(name, {}).update({f"{index}-{number}": True for number in range(amount)})
endpoints = [Endpoint(f"cambricon.com/{name}", grant, healthy) for name, healthy in devices.items()]
while True:
    for endpoint in endpoints:
        endpoint.keep_registered()
    time.sleep(0.5)
