# Two replicas on PostgreSQL, behind a load balancer. docs/operations.md says how to use it.
name: exitcheck

services:
  exitcheck:
    build: .
    deploy: {replicas: 2}
    restart: unless-stopped
    stop_grace_period: 30s # work in hand gets 20
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      EXITCHECK_PUBLIC_URL: ${EXITCHECK_PUBLIC_URL:?the address at which GitHub reaches the load balancer}
      EXITCHECK_APP_ID: ${EXITCHECK_APP_ID:?the id of the App}
      EXITCHECK_DATABASE_URL: postgres://exitcheck@postgres/exitcheck
      PGPASSWORD: ${POSTGRES_PASSWORD:?any long random text} # apart from the URL, where it would need escaping
      EXITCHECK_PRIVATE_KEY_FILE: /keys/app.pem
      EXITCHECK_WEBHOOK_SECRET_FILE: /keys/webhook-secret
      EXITCHECK_SIGNING_KEY_FILE: /keys/signing-key.pem
      # These are passed on if set.
      EXITCHECK_GITHUB_URL:
      EXITCHECK_CLIENT_ID:
      EXITCHECK_CLIENT_SECRET_FILE:
      EXITCHECK_RETENTION_DAYS:
    volumes:
      - ./data/keys:/keys:ro # the folder, so that a file replaced in a rotation is seen
      - /data # mirrors only, and each replica must have its own

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: exitcheck
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?any long random text}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=exitcheck]
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data

  balancer:
    image: haproxy:3.2
    restart: unless-stopped
    depends_on: [exitcheck]
    ports: ["127.0.0.1:8080:8080"] # for whatever ends TLS
    configs:
      - {source: haproxy, target: /usr/local/etc/haproxy/haproxy.cfg}

configs:
  haproxy:
    content: |
      resolvers docker
        parse-resolv-conf

      defaults
        mode http
        option redispatch
        timeout connect 2s
        timeout client 1m
        timeout server 1m

      listen exitcheck
        bind :8080
        http-request deny if { path /metrics }
        option httpchk GET /readyz
        server-template replica 8 exitcheck:8080 check inter 1s resolvers docker init-addr none

volumes:
  postgres:
