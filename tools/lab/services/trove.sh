EXTRAS+=(trove)
PORT+=([trove]=18779)

trove_packages() { echo python3-trove python3-troveclient; }
trove_configure() { configure trove; }

trove_prepare() {
  create_databases trove
  labkit launch trove-manage labkit.drivers.database --config-file "$LAB_DIR/etc/trove.conf" --sync
}

trove_start() {
  register trove database "$(url trove)/v1.0/%(project_id)s"
  start_daemon trove trove labkit.drivers.database
}

trove_wait() {
  wait_for_api trove
  wait_for_consumer trove taskmanager
}
