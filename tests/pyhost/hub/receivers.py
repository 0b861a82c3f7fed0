"""Stand-ins for what the hub sends to. Orion's follows its NGSI v2 manual; no real Orion was at hand."""

import json
import re
import threading
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: bytes


@contextmanager
def receiving(answer, port=0):
    """Yields its address. `answer(request)` gives a status, or one with a JSON body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = answer(
                Request(self.command, unquote(address.path), dict(parse_qsl(address.query)), self.headers, body)
            )
            status, body = reply if isinstance(reply, tuple) else (reply, None)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode() if body else b"")

        do_PATCH = do_DELETE = do_POST

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _is_name(text):
    return re.fullmatch(r"[!-~]{1,256}", text) and not re.search(r"""[<>"'=;()&?/#]""", text)


def _is_sound(attributes):
    for name, attribute in attributes.items():
        if not _is_name(name) or attribute.keys() - {"metadata"} != {"type", "value"}:
            return False
        if not _is_sound(attribute.get("metadata", {})):
            return False
        if attribute["type"] == "DateTime":
            datetime.fromisoformat(attribute["value"])
    return True


class Orion:
    def __init__(self):
        self.entities = {}
        self.tenants = set()

    def values(self, entity):
        return {name: attribute["value"] for name, attribute in self.entities.get(entity, {}).copy().items()}

    def __call__(self, request):
        self.tenants.add((request.headers["Fiware-Service"], request.headers["Fiware-ServicePath"]))
        if request.method == "DELETE":
            entity, name = re.fullmatch("/v2/entities/(.+)/attrs/(.+)", request.path).groups()
            if request.headers["Content-Type"]:
                return 400
            return 204 if self.entities.get(entity, {}).pop(name, None) else 404
        if request.headers["Content-Type"] != "application/json":
            return 415
        attributes = json.loads(request.body)
        if request.method == "PATCH":
            entity = self.entities.get(re.fullmatch("/v2/entities/(.+)/attrs", request.path)[1])
            if entity is None:
                return 404
            if not _is_sound(attributes) or attributes.keys() - entity.keys():
                return 422
            entity.update(attributes)
            return 204
        name, kind = attributes.pop("id"), attributes.pop("type")
        if request.path != "/v2/entities" or not (_is_name(name) and _is_name(kind) and _is_sound(attributes)):
            return 400
        if name in self.entities and request.query.get("options") != "upsert":
            return 422
        self.entities.setdefault(name, {}).update(attributes)
        return 204


class Snap4City(Orion):
    """Orion behind Keycloak's tokens."""

    def __init__(self, password):
        super().__init__()
        self.password, self.token, self.logins = password, None, 0

    def __call__(self, request):
        if request.path == "/token":
            form = {"grant_type": "password", "client_id": "hub", "username": "city", "password": self.password}
            if dict(parse_qsl(request.body.decode())) != form:
                return 401
            self.logins += 1
            self.token = f"token{self.logins}"
            return 200, {"access_token": self.token, "expires_in": 1500}
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return 401
        wanted = {"type": "CrowdFlowObserved", "elementid": request.path.split("/")[3]}
        return super().__call__(request) if request.method == "PATCH" and request.query == wanted else 400
