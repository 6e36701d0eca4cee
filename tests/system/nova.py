"""Runs a command beside a stand-in for Nova and Glance, and prints the servers that it created."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

IMAGE = {"id": "debian", "name": "debian", "status": "active"}
flavors: dict[str, Any] = {}
servers: list[Any] = []


def answer(method: str, path: list[str], body: Any) -> Any:
    match method, path:
        case "GET", ["v2.1"]:
            links = [{"rel": "self", "href": endpoint}]
            return {"version": {"id": "v2.1", "status": "CURRENT", "version": "2.93", "min_version": "2.1", "links": links}}
        case "GET", ["v2.1", "images", "debian"]:
            return IMAGE
        case "POST", ["v2.1", "flavors"]:
            name = body["flavor"]["name"]
            flavors[name] = body["flavor"] | {"id": name, "extra_specs": {}}
            return {"flavor": flavors[name]}
        case "GET", ["v2.1", "flavors", "detail"] | ["v2.1", "flavors"]:
            return {"flavors": list(flavors.values())}
        case "GET", ["v2.1", "flavors", name] if name in flavors:
            return {"flavor": flavors[name]}
        case _, ["v2.1", "flavors", name, "os-extra_specs"]:
            flavors[name]["extra_specs"] |= body.get("extra_specs", {})
            return {"extra_specs": flavors[name]["extra_specs"]}
        case "POST", ["v2.1", "servers"]:
            servers.append(body["server"] | {"flavor": flavors[body["server"]["flavorRef"]]})
            return {"server": {"id": "1"}}
        case "GET", ["v2.1", "servers", "1"]:
            return {"server": {"id": "1", "status": "ACTIVE", "image": "", "flavor": {}, "addresses": {}, "metadata": {}}}
    return None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        reply = answer(self.command, [part for part in self.path.split("?")[0].split("/") if part], body)
        self.send_response(404 if reply is None else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply or {"itemNotFound": {"message": self.path}}).encode())

    def do_POST(self) -> None:
        self.do_GET()


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
endpoint = f"http://127.0.0.1:{server.server_port}/v2.1"
threading.Thread(target=server.serve_forever, daemon=True).start()
settings = {"OS_AUTH_TYPE": "none", "OS_ENDPOINT": endpoint}
subprocess.run(sys.argv[1:], env=os.environ | settings, stdout=sys.stderr, check=True)
print(json.dumps(servers))
