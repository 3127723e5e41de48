"""NPU Exporter: serves the node's chips under Huawei's metric names."""

import http.server
import json
import subprocess

import node


def metrics():
    listed = subprocess.run([node.HOST_STANDINS / "bin/chips"], capture_output=True, check=False)
    chips, faults, hbm = json.loads(listed.stdout or "[]"), node.faults(), node.chip() == "910b"
    yield "machine_npu_nums", {}, len(chips)
    for chip in chips:
        values = {"health_status": int(chip["healthy"]), "utilization": 0, "temperature": 41, "power": 92.4}
        values |= {f"{'hbm_' * hbm}used_memory": 3161, f"{'hbm_' * hbm}total_memory": 65536}
        if hbm:
            up = int(chip["id"] not in faults.get("links_down", []))
            values |= {"link_status": up, "network_status": up, "bandwidth_rx": 0, "bandwidth_tx": 0}
            values["hbm_ecc_double_bit_error_cnt"] = 0
        labels = {"id": chip["id"], "model_name": node.chip(), "namespace": "", "pod_name": "", "container_name": ""}
        yield from ((f"npu_chip_info_{name}", labels, value) for name, value in values.items())


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        lines = [
            "{}{{{}}} {}\n".format(name, ",".join(f'{key}="{text}"' for key, text in labels.items()), value)
            for name, labels, value in metrics()
        ]
        self.send_response(200 if self.path == "/metrics" else 404)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        self.wfile.write("".join(lines).encode())


http.server.HTTPServer(("", 8082), Handler).serve_forever()
