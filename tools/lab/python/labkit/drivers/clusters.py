"""Starts Magnum's API and its conductor. The conductor can be pointed at an engine that is not in the catalog."""

import os
import sys


def build_api():
    from magnum.api import app
    from magnum.common import service
    from magnum.objects import base

    service.prepare_service(sys.argv)
    base.MagnumObject.indirection_api = base.MagnumObjectIndirectionAPI()
    return app.load_app()


def main():
    from magnum.cmd import conductor  # first, because it patches the standard library for eventlet
    from magnum.common.clients import OpenStackClients

    engine, from_catalog = os.environ.get("LAB_MAGNUM_ENGINE"), OpenStackClients.url_for

    def url_for(clients, **wanted):
        if engine and wanted.get("service_type") == "orchestration":
            return f"{engine}/v1/{clients.keystone().session.get_project_id()}"
        return from_catalog(clients, **wanted)

    OpenStackClients.url_for = url_for
    return conductor.main()
