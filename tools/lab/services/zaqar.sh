EXTRAS+=(zaqar)
PORT+=([zaqar]=18888 [zaqar-redis]=16379)

zaqar_packages() { echo python3-zaqar python3-zaqarclient python3-redis redis-server; }

zaqar_configure() {
  configure zaqar
  # Zaqar's token check ignores --config-file, but it does look in its home directory.
  mkdir -p "$LAB_DIR/home/.zaqar"
  ln -sf "$LAB_DIR/etc/zaqar.conf" "$LAB_DIR/home/.zaqar/"
}

zaqar_prepare() {
  create_databases zaqar
  manage zaqar zaqar.storage.sqlalchemy.migration.cli upgrade head
}

# No notifier runs, so no subscriber's URL is called.
zaqar_start() {
  register zaqar messaging "$(url zaqar)"
  start_process zaqar-redis redis-server --bind 127.0.0.1 --port "${PORT[zaqar-redis]}" --dir "$LAB_DIR/data/zaqar"
  wait_until zaqar-redis is_listening "${PORT[zaqar-redis]}"
  start_wsgi zaqar labkit.drivers.messaging:build_api
}

zaqar_wait() { wait_for_api zaqar; }
