"""Trove's API and task manager in one process, with the fake guest agent of Trove's own tests.

Servers, volumes and ports are the lab's. The guests' databases and users live in this process's memory.
"""

import trove.cmd  # noqa: F401  It patches the standard library for eventlet, so it comes first.

import sys

import eventlet
from trove.cmd.common import initialize

GUESTS = {}


def guest_of(context, id, manager=None):
    from trove.backup.models import DBBackup
    from trove.common.clients import create_nova_client
    from trove.extensions.mysql import common
    from trove.instance import service_status
    from trove.instance.models import DBInstance, InstanceServiceStatus

    # The fake takes one function from this module, which needs a test runner that Debian lacks.
    sys.modules.setdefault("trove.tests.util", common)
    from trove.tests.fakes.guestagent import FakeGuest

    class Guest(FakeGuest):
        """Adds what the task manager has come to ask of a guest since the fake was written."""

        def report(self, status):
            record = InstanceServiceStatus.find_by(instance_id=self.id)
            record.status = getattr(service_status.ServiceStatuses, status)
            record.save()

        def prepare(self, memory_mb, packages, databases, users, cluster_config=None, **options):
            self.create_user(users or [])
            self.create_database(databases or [])
            eventlet.spawn(self.report_when, self.has_booted, "INSTANCE_READY" if cluster_config else "HEALTHY")

        def report_when(self, condition, status):
            for _ in range(600):
                if condition():
                    return self.report(status)
                eventlet.sleep(2)

        def has_booted(self):
            server_id = DBInstance.find_by(id=self.id).compute_instance_id
            return server_id and create_nova_client(context).servers.get(server_id).status == "ACTIVE"

        def is_paused(self):
            return InstanceServiceStatus.find_by(instance_id=self.id).status == service_status.ServiceStatuses.PAUSED

        def stop_db(self, do_not_start_on_reboot=False):
            self.report("SHUTDOWN")
            # After a resize, the task manager writes PAUSED and waits for the guest to write anything else.
            if do_not_start_on_reboot:
                eventlet.spawn(self.report_when, self.is_paused, "SHUTDOWN")

        def restart(self):
            self.report("HEALTHY")

        def start_db_with_conf_changes(self, config_contents, ds_version):
            self.report("HEALTHY")

        def create_backup(self, backup_info):
            DBBackup.find_by(id=backup_info["id"]).update(state="COMPLETED", size=0.1)

        def get_replication_snapshot(self, snapshot_info, replica_source_config=None):
            snapshot = super().get_replication_snapshot(snapshot_info, replica_source_config)
            snapshot["dataset"]["snapshot_id"] = snapshot_info["id"]
            return snapshot

        def cluster_complete(self):
            self.report("HEALTHY")

        def list_users(self, *args, **kwargs):
            users, marker = super().list_users(*args, **kwargs)
            return [self.get_user(user["_name"], user["_host"] or "%") for user in users], marker

        def get_user(self, username, hostname):
            user = self.users.get((username, hostname))
            granted = sorted(self.grants.get((username, hostname), ()))
            return user and {**user, "_databases": [{"name": name, "_name": name} for name in granted]}

        def reset_admin_password(self, password):
            pass

        def install_cluster(self, replication_user, configuration, bootstrap):
            pass

    if id not in GUESTS:
        GUESTS[id] = Guest(id)
    return GUESTS[id]


def add_datastores():
    from trove.datastore import models

    from labkit.client import Cloud

    image = Cloud("admin").image.get("/images", name="cirros")["images"][0]["id"]
    for name, version in (("mysql", "5.7.29"), ("mariadb", "10.4.12")):
        models.update_datastore(name, "")
        models.update_datastore_version(name, version, name, image, [], "", 1)
        models.update_datastore(name, version)


def create_tables():
    from trove.common import cfg
    from trove.db import get_db_api

    cfg.parse_args(sys.argv[:-1])
    get_db_api().db_sync(cfg.CONF)


def main():
    if sys.argv[-1] == "--sync":
        return create_tables()
    conf = initialize()

    from eventlet import wsgi
    from paste import deploy
    from trove.common import notification
    from trove.common.rpc import service
    from trove.instance import models
    from trove.taskmanager.api import API

    add_datastores()
    notification.DBaaSAPINotification.register_notify_callback(models.persist_instance_fault)
    manager = "trove.taskmanager.manager.Manager"
    task_manager = service.RpcService(
        key=conf.taskmanager_rpc_encr_key,
        manager=manager,
        topic=conf.taskmanager_queue,
        rpc_api_version=API.API_LATEST_VERSION,
    )
    eventlet.spawn(task_manager.start)
    api = deploy.loadapp(f"config:{conf.api_paste_config}", name="trove")
    wsgi.server(eventlet.listen((conf.bind_host, conf.bind_port)), api, log_output=False)
