"""Aodh's API and its database set-up, over a Gnocchi that measures nothing."""

from types import SimpleNamespace

from aodh.api import app
from aodh.cmd import storage
from gnocchiclient import client

METHODS = ["count", "first", "last", "max", "mean", "median", "min", "std", "sum"]


def empty_gnocchi(*args, **kwargs):
    """Aodh asks Gnocchi whether a rule makes sense before it accepts an alarm."""
    capabilities = {"aggregation_methods": METHODS + [f"rate:{method}" for method in METHODS]}
    return SimpleNamespace(
        capabilities=SimpleNamespace(list=lambda: capabilities),
        aggregates=SimpleNamespace(fetch=lambda *args, **kwargs: []),
    )


def build_api():
    client.Client = empty_gnocchi
    return app.build_wsgi_app()


main = storage.dbsync
