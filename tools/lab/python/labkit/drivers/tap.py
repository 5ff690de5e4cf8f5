"""A Tap-as-a-Service driver that mirrors nothing, and the command that makes its tables."""

import sys

from neutron_taas.services.taas.service_drivers import TaasBaseDriver


class Driver(TaasBaseDriver):
    def accept(self, context):
        pass

    create_tap_service_precommit = create_tap_service_postcommit = accept
    delete_tap_service_precommit = delete_tap_service_postcommit = accept
    create_tap_flow_precommit = create_tap_flow_postcommit = accept
    delete_tap_flow_precommit = delete_tap_flow_postcommit = accept


def main():
    """Debian's package lacks the migrations, so the tables are made from the models."""
    from neutron.common import config
    from neutron.db import models_v2  # noqa: F401 (the tables refer to ports)
    from neutron_lib.db import api
    from neutron_taas.db import taas_db

    config.register_common_config_options()
    config.init(sys.argv[1:])
    for model in (taas_db.TapService, taas_db.TapFlow, taas_db.TapIdAssociation):
        model.__table__.create(api.get_context_manager().writer.get_engine(), checkfirst=True)
