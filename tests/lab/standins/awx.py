"""As much of AWX's API as awx.awx's modules use: a store of objects, with surveys and associations."""

import http.server
import json
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

PORT = 8052
TOKEN = "awx-token-5b1e"
TEMPLATES = ("job_templates", "workflow_job_templates", "workflow_approval_templates")
OBJECTS = {}


def add(kind, fields):
    number = len(OBJECTS) + 1
    url = f"/api/v2/{kind}/{number}/"
    related = {"survey_spec": f"{url}survey_spec/"}
    OBJECTS[number] = {
        "scm_revision": "",
        "summary_fields": {},
        **fields,
        "id": number,
        "kind": kind,
        "type": kind[:-1],
    }
    OBJECTS[number] |= {"url": url, "related": related}
    return OBJECTS[number]


def page(items):
    return {"count": len(items), "next": None, "results": items}


def answer(method, path, query, body):
    kind, *rest = path.strip("/").split("/")[2:]
    if not rest and method == "POST":
        return 201, add(kind, body)
    if not rest:
        kinds = TEMPLATES if kind == "unified_job_templates" else [kind]
        wanted = {key.removeprefix("or__"): value for key, value in query.items() if key != "or__id"}
        return 200, page(
            [
                item
                for item in OBJECTS.values()
                if item["kind"] in kinds
                and (
                    str(item["id"]) == query.get("or__id")
                    or all(str(item.get(key)) == value for key, value in wanted.items())
                )
            ]
        )
    item = OBJECTS[int(rest[0])]
    if len(rest) == 1:
        item |= body
        return 200, item
    if rest[1] == "survey_spec":
        item["survey_spec"] = body or item.get("survey_spec", {})
        return 200, item["survey_spec"]
    if rest[1] == "create_approval_template":
        approval = add("workflow_approval_templates", body)
        item["unified_job_template"], item["related"]["unified_job_template"] = approval["id"], approval["url"]
        return 201, approval
    linked = item.setdefault(rest[1], [])
    if method == "GET":
        return 200, page([OBJECTS[number] for number in linked])
    (linked.remove if body.get("disassociate") else linked.append)(body["id"])
    return 204, None


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        url, body = urlsplit(self.path), json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        allowed = self.headers["Authorization"] == f"Bearer {TOKEN}"
        status, result = answer(self.command, url.path, dict(parse_qsl(url.query)), body) if allowed else (401, {})
        Path(sys.argv[1]).write_text(json.dumps(OBJECTS))
        self.send_response(status)
        self.send_header("X-API-Product-Name", "AWX")
        self.send_header("X-API-Product-Version", "24.6.1")
        self.end_headers()
        self.wfile.write(json.dumps(result).encode() if result is not None else b"")

    do_POST = do_PATCH = do_GET


if __name__ == "__main__":
    organization = add("organizations", {"name": "Default"})["id"]
    add("inventories", {"name": "fleet", "organization": organization})
    for name in sys.argv[2:]:
        add("credentials", {"name": name, "organization": organization})
    server = http.server.HTTPServer(("127.0.0.1", PORT), Handler)
    Path(sys.argv[1]).write_text("{}")
    server.serve_forever()
