"""VPNaaS's own dummy driver, plus the report that an agent makes once it has set a tunnel up."""

from neutron_vpnaas.tests.unit.dummy_ipsec import DummyIPsecVPNDriver


class Driver(DummyIPsecVPNDriver):
    def report(self, context, connection):
        # No peer answers, so the tunnel is down.
        tunnel = {"status": "DOWN", "updated_pending_status": True}
        service = {
            "id": connection["vpnservice_id"],
            "status": "ACTIVE",
            "updated_pending_status": True,
            "ipsec_site_connections": {connection["id"]: tunnel},
        }
        self.service_plugin.update_status_by_agent(context.elevated(), [service])

    def create_ipsec_site_connection(self, context, connection):
        super().create_ipsec_site_connection(context, connection)
        self.report(context, connection)
