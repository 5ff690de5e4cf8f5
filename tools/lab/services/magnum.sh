EXTRAS+=(magnum)
PORT+=([magnum]=19511 [magnum-guests]=19512)

magnum_packages() { echo python3-magnum; }
magnum_configure() { configure magnum; }

magnum_prepare() {
  create_databases magnum
  manage magnum magnum.cmd.db_manage upgrade
}

# Magnum builds clusters on the catalog's orchestration engine, or on the one at LAB_MAGNUM_ENGINE.
magnum_start() {
  local engine=LAB_MAGNUM_ENGINE=${LAB_MAGNUM_ENGINE:-}
  register magnum container-infra "$(url magnum)/v1"
  once magnum-seeded labkit seed magnum
  start_wsgi magnum labkit.drivers.clusters:build_api
  start_process magnum-conductor "$engine" "$PYTHON" -m labkit.launch magnum-conductor labkit.drivers.clusters \
    --config-file "$LAB_DIR/etc/magnum.conf"
  start_process magnum-guests "$engine" "$PYTHON" -m labkit.cluster_guests "${PORT[magnum-guests]}"
}

magnum_wait() {
  wait_for_api magnum
  wait_for_api magnum-guests
  wait_for_consumer magnum-conductor magnum-conductor
}
