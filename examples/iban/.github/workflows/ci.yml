name: CI

on:
  pull_request:
  push:
    branches: [main] # the baseline
  merge_group:

permissions:
  contents: read

jobs:
  evidence:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          cache-dependency-path: src/payments/go.mod

      # Reports are written outside the checkout, so that a committed file cannot
      # pass for one. Every step runs after a failure: failing tests are evidence too.
      - name: Test
        run: go -C src/payments test -json -count=1 ./... > "$RUNNER_TEMP/go-test.json"
      - name: Scan
        if: ${{ !cancelled() }}
        # From the root, so that findings carry the repository's paths. Exitcheck
        # tells new findings from old ones, so gosec itself need not fail.
        run: go run github.com/securego/gosec/v2/cmd/gosec@v2.30.0 -no-fail -fmt sarif -out "$RUNNER_TEMP/gosec.sarif" ./...
      - name: Describe the API
        if: ${{ !cancelled() }}
        run: go -C src/payments run ./cmd/openapi > "$RUNNER_TEMP/openapi.json"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: unit
          path: ${{ runner.temp }}/go-test.json
          if-no-files-found: error
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: gosec
          path: ${{ runner.temp }}/gosec.sarif
          if-no-files-found: error
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: openapi
          path: ${{ runner.temp }}/openapi.json
          if-no-files-found: error
