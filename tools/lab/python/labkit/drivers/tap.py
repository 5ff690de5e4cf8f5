"""A Tap-as-a-Service driver that mirrors nothing."""

from neutron_taas.services.taas.service_drivers import TaasBaseDriver


class Driver(TaasBaseDriver):
    def accept(self, context):
        pass

    create_tap_service_precommit = create_tap_service_postcommit = accept
    delete_tap_service_precommit = delete_tap_service_postcommit = accept
    create_tap_flow_precommit = create_tap_flow_postcommit = accept
    delete_tap_flow_precommit = delete_tap_flow_postcommit = accept
