# What every agent's pull request to Exitcheck must meet.
version: 1

evidence:
  tests: {workflow: ci.yml, artifact: tests, files: go-test.json}

conditions:
  - regression: {evidence: [tests], strict: true}
  - name: Everything in .ci/run
    ci: {checks: [{name: check, app: github-actions}]}
  - shortcuts: {}

  - dependencies:
      transitive: allow
      allow:
        go:
          - deps.dev/util/semver
          - github.com/Masterminds/semver/v3
          - github.com/agnivade/levenshtein
          - github.com/alecthomas/kong
          - github.com/aymanbagabas/go-udiff
          - github.com/bmatcuk/doublestar/v4
          - github.com/bradleyfalzon/ghinstallation/v2
          - github.com/chromedp/cdproto
          - github.com/chromedp/chromedp
          - github.com/dustin/go-humanize
          - github.com/getkin/kin-openapi
          - github.com/go-chi/chi/v5
          - github.com/go-json-experiment/json
          - github.com/gofrs/flock
          - github.com/golang-jwt/jwt/v4
          - github.com/google/go-cmp
          - github.com/google/go-github/v66
          - github.com/gowebpki/jcs
          - github.com/hashicorp/golang-lru/v2
          - github.com/in-toto/attestation
          - github.com/jackc/pgx/v5
          - github.com/klauspost/compress
          - github.com/oasdiff/oasdiff
          - github.com/pb33f/jsonschema/v6
          - github.com/pelletier/go-toml/v2
          - github.com/pressly/goose/v3
          - github.com/prometheus/client_golang
          - github.com/riverqueue/river
          - github.com/riverqueue/river/riverdriver
          - github.com/riverqueue/river/riverdriver/riverdatabasesql
          - github.com/riverqueue/river/riverdriver/riversqlite
          - github.com/rogpeppe/go-internal
          - github.com/schollz/progressbar/v3
          - github.com/secure-systems-lab/go-securesystemslib
          - github.com/yuin/goldmark
          - github.com/zricethezav/gitleaks/v8
          - go.yaml.in/yaml/v3
          - golang.org/x/**
          - google.golang.org/protobuf
          - modernc.org/sqlite
          - mvdan.cc/sh/v3
          - pgregory.net/rapid
    hint: Use the standard library or a module that is there already, or ask for an allowlist entry.

  - name: What outside programs rely on
    protected:
      paths: [schema/*.schema.json, cmd/app/testdata/, examples/iban/recordings/]
      allow_new: true
    on_fail: escalate
    hint: These pin the formats, the command line and its verdicts. Add a file; a person must agree to changing one.

  - name: What checks the code, and what the App may do
    protected: {paths: [.ci/, .golangci.yml, scripts/, app.yml]}
    on_fail: escalate
