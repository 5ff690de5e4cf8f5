EXTRAS+=(mistral)
PORT+=([mistral-api]=18989)

mistral_packages() { echo python3-mistral python3-mistralclient; }
mistral_configure() { configure mistral; }

mistral_prepare() {
  create_databases mistral
  manage mistral mistral.db.sqlalchemy.migration.cli upgrade head
}

mistral_start() {
  local launch=("$PYTHON" -m labkit.launch mistral mistral.cmd.launch --config-file "$LAB_DIR/etc/mistral.conf")
  register mistral workflowv2 "$(url mistral-api)/v2"
  start_process mistral-api "${launch[@]}" --server api
  start_process mistral-engine "${launch[@]}" --server engine
}

mistral_wait() {
  wait_for_api mistral-api
  wait_for_consumer mistral-engine mistral_engine
}
