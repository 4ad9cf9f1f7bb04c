"""As much of the Kubeflow Pipelines REST API as our commands use. The real server does not run without a cluster."""

import json
import threading
import uuid
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

# Each collection's field in a list, and that of its ids.
FIELDS = {
    "experiments": ("experiments", "experiment_id"),
    "pipelines": ("pipelines", "pipeline_id"),
    "versions": ("pipeline_versions", "pipeline_version_id"),
    "runs": ("runs", "run_id"),
    "recurringruns": ("recurringRuns", "recurring_run_id"),
}
TOKEN = "a-token"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Cookie") == "session=stale":
            status, answer = 200, "<html>Log in</html>"
        elif self.headers.get("Authorization") == f"Bearer {TOKEN}" or self.headers.get("Cookie") == f"session={TOKEN}":
            status, answer = self.answer(url.path.split("/v2beta1/")[1].split("/"), dict(parse_qsl(url.query)), body)
        else:
            status, answer = 401, "unauthenticated"
        self.send_response(status)
        self.end_headers()
        self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

    do_POST = do_DELETE = do_GET

    def answer(self, path, query, body):
        if path == ["healthz"]:
            return 200, {"commit_sha": "unknown", "tag_name": self.server.tag, "multi_user": True}
        if path[-1] == "upload_version":
            return 200, self.add(
                "versions", {"display_name": query["name"], "pipeline_id": query["pipelineid"], "file": body.decode()}
            )
        collection = path[-1] if path[-1] in FIELDS else path[0]
        stored, (field, key) = self.server.stored[collection], FIELDS[collection]
        if self.command == "POST":
            entry = json.loads(body)
            if entry.get("service_account") == "forbidden":
                return 403, "that service account is not allowed"
            return 200, self.add(collection, entry | {"state": "RUNNING", "status": f"{entry.get('mode')}D"})
        if path[-1] not in FIELDS:
            [entry] = (each for each in stored if each[key] == path[-1])
            if self.command == "DELETE":
                stored.remove(entry)
            return 200, entry | {"state": self.server.ending}
        predicates = json.loads(query.get("filter", "{}")).get("predicates", [])
        wanted = {each["key"]: each["stringValue"] for each in predicates}
        wanted |= {name: query[name] for name in ("namespace", "experiment_id") if name in query}
        found = [each for each in stored if wanted.items() <= each.items()]
        page = int(query.get("page_token") or 0)  # of one entry, so that paging is tested
        return 200, ({field: found[page : page + 1]} if found else {}) | {
            "next_page_token": str(page + 1) if found[page + 1 :] else ""
        }

    def add(self, collection, entry):
        self.server.stored[collection].append(entry := entry | {FIELDS[collection][1]: uuid.uuid4().hex})
        return entry

    def log_message(self, *arguments):
        pass


@contextmanager
def kubeflow_stand_in():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.stored, server.ending, server.tag = defaultdict(list), "SUCCEEDED", "2.16.0"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
