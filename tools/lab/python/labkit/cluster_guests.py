"""usage: cluster_guests PORT

Plays what Magnum's clusters need from outside: etcd's discovery service, and the agent on each node, which reports
every software deployment as done without running it.
"""

import functools
import json
import os
import sys
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from labkit.client import Api, Cloud

PORT = int(sys.argv[1])
SUCCESS = {"deploy_status_code": 0, "deploy_stdout": "", "deploy_stderr": ""}


class Discovery(BaseHTTPRequestHandler):
    """`/new?size=3` answers with the URL `/3`, and `/3/_config/size` with that size."""

    def do_GET(self):
        if self.path.startswith("/new"):
            text = f"http://127.0.0.1:{PORT}/{self.path.rpartition('=')[2]}"
        else:
            text = json.dumps({"node": {"value": self.path.split("/")[1]}})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text.encode())


def engine_for(cloud):
    url = os.environ.get("LAB_MAGNUM_ENGINE")
    return Api(f"{url}/v1/{cloud.project_id}", {"X-Auth-Token": cloud.token}) if url else cloud.api("orchestration")


@functools.cache
def user_of(project_id):
    return Cloud(Cloud("admin").identity.get(f"/projects/{project_id}")["project"]["name"])


def answer_deployments(admin):
    clusters = admin.api("container-infra")
    for cluster in clusters.get("/clusters")["clusters"]:
        if not (cluster["stack_id"] and cluster["status"].endswith("IN_PROGRESS")):
            continue
        engine = engine_for(user_of(clusters.get(f"/clusters/{cluster['uuid']}")["project_id"]))
        for resource in engine.get(f"/stacks/{cluster['stack_id']}/resources", nested_depth=3)["resources"]:
            waiting = resource["resource_status"] in ("CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS")
            if waiting and resource["physical_resource_id"] and resource["resource_type"].endswith("Deployment"):
                (link,) = (each["href"] for each in resource["links"] if each["rel"] == "self")
                engine.post(f"{link[link.index('/stacks/'):]}/signal", SUCCESS)


threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", PORT), Discovery).serve_forever, daemon=True).start()
admin = None
while True:
    time.sleep(5)
    try:
        admin = admin or Cloud("admin")
        answer_deployments(admin)
    except Exception:  # An expired token, or a stack that changed under the request: the next round starts afresh.
        traceback.print_exc()
        admin = None
        user_of.cache_clear()
