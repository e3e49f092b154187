# Copy env.example to .env and fill it in. docs/operating.md has the steps.
name: jobgate

x-gateway: &gateway
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  tmpfs: [/tmp]
  env_file: .env
  environment:
    JOBGATE_DATABASE_URL: postgresql://jobgate:${POSTGRES_PASSWORD:?set it in .env}@postgres/jobgate
    JOBGATE_BROKER_URL: redis://redis:6379/0
    JOBGATE_PROXIES: 1
    JOBGATE_HEARTBEAT_FILE: /tmp/alive
  volumes:
    - data:/var/lib/jobgate
    - ./sites:/etc/jobgate/sites:ro
  networks: [default, storage]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  logging: &rotated
    driver: local

x-heartbeat: &heartbeat
  test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]
  interval: 10s
  start_period: 60s

services:
  web:
    <<: *gateway
    command: [web, --host, 0.0.0.0] # its health check is the image's

  tunnel:
    <<: *gateway
    command: [tunnel, --host, 0.0.0.0]
    healthcheck:
      test: [CMD, python3, -c, "import socket; socket.create_connection(('127.0.0.1', 8001))"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *gateway
    command: [worker]
    healthcheck: *heartbeat

  beat:
    <<: *gateway
    command: [beat]
    healthcheck: *heartbeat

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: jobgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [storage]
    logging: *rotated
    healthcheck:
      # Over TCP: while it sets a new database up, it listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, jobgate]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # the database has all work that is due, so no message is kept
    networks: [storage]
    logging: *rotated
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      JOBGATE_URL: ${JOBGATE_URL:?set it in .env}
      PROXY_TLS: ${PROXY_TLS:?set it in .env}
      APPS_HOSTS: ${APPS_HOSTS:-apps.invalid}
      APPS_TLS: ${APPS_TLS:-internal}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - ./tls:/tls:ro
      - certificates:/data
    depends_on:
      web: {condition: service_healthy}
    logging: *rotated
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
      interval: 10s

networks:
  storage:
    internal: true

volumes:
  data:
  postgres:
  certificates:
