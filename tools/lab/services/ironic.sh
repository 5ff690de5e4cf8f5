EXTRAS+=(ironic)
PORT+=([ironic]=16385)

ironic_packages() { echo python3-ironic; }
ironic_configure() { configure ironic; }

ironic_prepare() {
  create_databases ironic
  manage ironic ironic.cmd.dbsync create_schema
}

ironic_start() {
  register ironic baremetal "$(url ironic)"
  start_wsgi ironic ironic.api.wsgi:initialize_wsgi_app
  start_daemon ironic-conductor ironic ironic.cmd.conductor
}

ironic_wait() {
  wait_for_api ironic
  wait_for_consumer ironic-conductor ironic.conductor_manager.lab
}
