name: CI

on:
  pull_request:
  push:
    branches: [main] # the baseline
  merge_group:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    container: golang:1.26-trixie # .ci/run needs Debian, Go and root
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          path: exitcheck
          persist-credentials: false
      # .ci/run lets no test skip, and some read real reports and GitHub's own
      # description from ../shared. The variable names the repository that holds them.
      - uses: actions/checkout@v6
        if: vars.SHARED_REPOSITORY != ''
        with:
          repository: ${{ vars.SHARED_REPOSITORY }}
          path: shared
          persist-credentials: false
      - run: exitcheck/.ci/run

  # A job of its own, so that there is a report even when .ci/run stops before its tests.
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
      # The report is written outside the checkout, so that a committed file cannot pass for it.
      - run: go test -json -count=1 ./... > "$RUNNER_TEMP/go-test.json"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: tests
          path: ${{ runner.temp }}/go-test.json
          if-no-files-found: error
