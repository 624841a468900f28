# The GitHub App, the models on a GPU, and the queue in Postgres. See docs/github-app.md.
services:
  app:
    build: .
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"] # Put a proxy that speaks HTTPS in front.
    volumes: ["app:/data"]
    secrets: [private-key]
    environment:
      CCREP_GITHUB_APP_ID: ${CCREP_GITHUB_APP_ID:?}
      CCREP_GITHUB_WEBHOOK_SECRET: ${CCREP_GITHUB_WEBHOOK_SECRET:?}
      CCREP_GITHUB_PRIVATE_KEY_FILE: /run/secrets/private-key
      CCREP_GITHUB_URL: ${CCREP_GITHUB_URL:-https://github.com}
      CCREP_GITHUB_DATABASE_URL: postgresql://ccrep:${POSTGRES_PASSWORD:?}@postgres/ccrep
      CCREP_SERVER_URL: http://inference:8765
      CCREP_SERVER_TOKEN: ${CCREP_SERVER_TOKEN:?}
      CCREP_ALLOW_HTTP: "true" # It stays on this file's own network.
    depends_on:
      postgres: { condition: service_healthy }

  inference:
    build:
      context: .
      args: { TORCH_INDEX: "https://pypi.org/simple" }
    command: ["ccrep", "serve", "--host", "0.0.0.0"]
    restart: unless-stopped
    volumes: ["inference:/data"]
    environment:
      CCREP_SERVER_TOKEN: ${CCREP_SERVER_TOKEN:?}
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  postgres:
    image: postgres:17
    restart: unless-stopped
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: ccrep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: ["CMD", "pg_isready", "--username=ccrep"]
      interval: 5s

secrets:
  private-key:
    file: ${CCREP_GITHUB_PRIVATE_KEY_FILE:?}

volumes:
  app:
  inference:
  postgres:
