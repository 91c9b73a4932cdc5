# docker build --build-arg VERSION=1.2.3 --tag exitcheck .

FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY openapi/internal/novalidator/go.mod openapi/internal/novalidator/
RUN go mod download
COPY . .
ARG VERSION=dev
# The server offers each of these at /download, since CI may run on another platform than it does.
ARG PLATFORMS="linux-amd64 linux-arm64"
RUN own="linux-$(go env GOARCH)" \
 && for platform in $own $PLATFORMS; do \
      CGO_ENABLED=0 GOOS="${platform%-*}" GOARCH="${platform#*-}" \
        go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o "/out/exitcheck-$platform" ./cmd/app || exit 1; \
    done \
 && mv "/out/exitcheck-$own" /out/exitcheck

FROM debian:trixie-slim
# git must be 2.38 or newer. tini reaps the helpers that a cancelled git leaves
# behind, and curl makes the health check.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl git tini \
 && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 10001 exitcheck \
 && useradd --uid 10001 --gid 10001 --home-dir /data --shell /usr/sbin/nologin exitcheck \
 && install -d -o 10001 -g 10001 -m 0700 /data
COPY --from=build /out/ /usr/local/bin/

# Numeric, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENV EXITCHECK_DATA_DIR=/data \
    EXITCHECK_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080

# To change the port, set EXITCHECK_LISTEN rather than --listen: the check follows it.
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD curl --fail --silent --show-error --noproxy "*" "http://127.0.0.1:${EXITCHECK_LISTEN##*:}/healthz" || exit 1

ENTRYPOINT ["tini", "--", "exitcheck"]
CMD ["serve"]
