# One broker, two workers and the server, on one machine. See docs/operations.md.
#
#   export OBSMEM_API_TOKEN=$(openssl rand -hex 16)
#   docker compose up --build
#
# With OpenSearch as the search index:
#
#   OBSMEM_OPENSEARCH_URL=http://opensearch:9200 docker compose --profile opensearch up --build
name: obsmem

x-settings: &settings
  OBSMEM_BROKERS: kafka:19092
  OBSMEM_ARCHIVE: /archive

x-obsmem: &obsmem
  build: .
  depends_on:
    kafka:
      condition: service_healthy
  volumes:
    - archive:/archive
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  kafka:
    image: apache/kafka:4.2.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 15s
      start_period: 60s
    restart: unless-stopped

  worker:
    <<: *obsmem
    command: [worker]
    deploy:
      replicas: 2
    environment:
      <<: *settings
      OBSMEM_METRICS_ADDRESS: 0.0.0.0:9100
      # Passed on if they are set.
      OBSMEM_MODEL:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:9100/readyz')"]
      interval: 15s
      start_period: 60s

  server:
    <<: *obsmem
    command: [serve, --host, 0.0.0.0]
    environment:
      <<: *settings
      OBSMEM_OPENSEARCH_URL:
      OBSMEM_API_TOKEN: # Without one, the server says so and does not start.
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 15s
      start_period: 60s

  opensearch:
    profiles: [opensearch]
    image: opensearchproject/opensearch:3.5.0
    environment:
      discovery.type: single-node
      OPENSEARCH_JAVA_OPTS: -Xms512m -Xmx512m
      # It has no login, so it publishes no port: only the other services reach it.
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
    volumes:
      - opensearch:/usr/share/opensearch/data
    restart: unless-stopped

  index:
    <<: *obsmem
    profiles: [opensearch]
    command: [worker, --role, index]
    environment:
      <<: *settings
      OBSMEM_OPENSEARCH_URL: http://opensearch:9200

volumes:
  archive:
  kafka:
  opensearch:
