# PostgreSQL, a server and two workers. Not run by the project's tests, which have no Docker engine.
#
# Beside this file, write brazier.yaml as docs/server.md says, less its `state` and `listen`. Then:
#   printf 'POSTGRES_PASSWORD=%s\nBRAZIER_KEY=%s\n' "$(openssl rand -hex 16)" "$(openssl rand -base64 32)" > .env
#   docker compose up --build

x-brazier: &brazier
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    BRAZIER_CONFIG: /etc/brazier/brazier.yaml
    BRAZIER_STATE: postgres://brazier@postgres/brazier
    BRAZIER_KEY: ${BRAZIER_KEY:?}
    PGPASSWORD: ${POSTGRES_PASSWORD:?}
  volumes:
    - ./brazier.yaml:/etc/brazier/brazier.yaml:ro
  depends_on:
    postgres: { condition: service_healthy }
  restart: unless-stopped

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: brazier
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - state:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, brazier]
      interval: 2s
    restart: unless-stopped

  server:
    <<: *brazier
    command: [serve, --listen, "0.0.0.0:8004"]
    ports: ["8004:8004"]

  worker:
    <<: *brazier
    command: [worker]
    deploy: { replicas: 2 }

volumes:
  state:
