EXTRAS+=(aodh)
PORT+=([aodh]=18042)

aodh_packages() { echo python3-aodh python3-aodhclient; }

aodh_configure() {
  configure aodh
  # Aodh's token check ignores --config-file, but it does look in its home directory.
  mkdir -p "$LAB_DIR/home/.aodh"
  ln -sf "$LAB_DIR/etc/aodh.conf" "$LAB_DIR/home/.aodh/"
}

aodh_prepare() {
  create_databases aodh
  manage aodh labkit.drivers.alarming
}

# Only the API runs: no alarm is evaluated and no action's URL is called.
aodh_start() {
  register aodh alarming "$(url aodh)"
  start_wsgi aodh labkit.drivers.alarming:build_api
}

aodh_wait() { wait_for_api aodh; }
