# A shared service on one machine. docs/shared-service.md has the set-up, and says what has been tried.
name: kubeferry

x-store-credentials: &store-credentials
  AWS_ACCESS_KEY_ID: kubeferry
  AWS_SECRET_ACCESS_KEY: ${STORE_SECRET:?Set it in .env}

x-kubeferry: &kubeferry
  build: .
  init: true
  # The same path for commands and workers, because a run names its SSH files by their paths.
  volumes: ["${FLEET_FOLDER:-./fleet}:/fleet:ro"]
  environment:
    <<: *store-credentials
    AWS_EC2_METADATA_DISABLED: "true"
    TEMPORAL_ADDRESS: temporal:7233
    KUBEFERRY_PAYLOAD_KEY: ${KUBEFERRY_PAYLOAD_KEY:?Set it in .env}
    KUBEFERRY_ACTOR: ${USER:-unknown}

services:
  postgresql:
    image: postgres:16.11-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["postgresql:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal]
      interval: 5s
      retries: 30

  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    depends_on:
      postgresql: { condition: service_healthy }
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgresql
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?Set it in .env}
      # `status` and `rollback` find a run in its history, which by default goes after a day.
      DEFAULT_NAMESPACE_RETENTION: 8760h
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --address, "temporal:7233", --namespace, default]
      interval: 5s
      retries: 60

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8233:8080"]

  store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only its S3 side asks for credentials, so the rest stays inside the container.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
      -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *store-credentials
    volumes: ["store:/data"]
    ports: ["127.0.0.1:8333:8333"]
    healthcheck:
      test:
        - CMD-SHELL
        - >-
          wget -qO /dev/null http://127.0.0.1:8333/healthz &&
          { wget -qO /dev/null http://127.0.0.1:8888/buckets/kubeferry/ ||
          echo 's3.bucket.create -name kubeferry' | weed shell -master=127.0.0.1:9333; }
      interval: 10s
      retries: 30

  worker:
    <<: *kubeferry
    restart: unless-stopped
    deploy: { replicas: 2 }
    depends_on:
      temporal: { condition: service_healthy }
      store: { condition: service_healthy }
    # A hook that runs on the worker finishes first, and has 15 minutes by default.
    stop_grace_period: 16m
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
      interval: 15s

  # docker compose run --rm kubeferry plan
  kubeferry:
    <<: *kubeferry
    profiles: [commands]
    working_dir: /fleet
    command: [--help]

volumes:
  postgresql:
  store:
