EXTRAS+=(manila)
PORT+=([manila-api]=18786)

manila_packages() { echo python3-manila; }
manila_configure() { configure manila; }

manila_prepare() {
  create_databases manila
  manage manila manila.cmd.manage db sync
}

manila_start() {
  register manila sharev2 "$(url manila-api)/v2"
  start_daemon manila-api manila manila.cmd.api
  start_daemon manila-scheduler manila manila.cmd.scheduler
  start_daemon manila-share manila manila.cmd.share
}

manila_wait() {
  wait_for_api manila-api
  wait_for_consumer manila-scheduler manila-scheduler
  wait_for_consumer manila-share manila-share.lab@plain
  wait_for_consumer manila-share manila-share.lab@servers
  once manila-seeded labkit seed manila
}
