version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      rules:
        # Imports run one way: {server, local} → judge → artifacts → checks → the rest.
        rest:
          files: ["!**/internal/judge/**", "!**/internal/server/**", "!**/internal/local/**", "!**/internal/rig/**", "!**/cmd/**", "!**/artifacts/**", "!**/checks/**", "!$test"]
          deny:
            - {pkg: exitcheck/checks, desc: readers know nothing of conditions}
            - {pkg: exitcheck/artifacts, desc: readers know nothing of runs}
            - {pkg: exitcheck/internal, desc: the core never imports internal}
        formats:
          files: ["**/formats/**", "**/allowlist/**", "**/openapi/**", "**/sast/**", "!$test"]
          deny:
            - {pkg: exitcheck/contract, desc: readers know nothing of contracts}
        checks:
          files: ["**/checks/**", "!$test"]
          deny:
            - {pkg: exitcheck/artifacts, desc: artifacts imports checks}
            - {pkg: exitcheck/internal, desc: the core never imports internal}
        artifacts:
          files: ["**/artifacts/**", "!$test"]
          deny:
            - {pkg: exitcheck/internal, desc: the core never imports internal}
        judge:
          files: ["**/internal/judge/**", "!$test"]
          deny:
            - {pkg: exitcheck/internal/server, desc: the commands use judge without a server}
            - {pkg: exitcheck/internal/local, desc: the server uses judge too}
            - {pkg: database/sql, desc: only the store holds SQL}
        judge-http:
          # peek.go speaks the protocol of git itself.
          files: ["**/internal/judge/**", "!**/internal/judge/git/peek.go", "!$test"]
          deny:
            - {pkg: net/http, desc: judge calls no API}
        server:
          files: ["**/internal/server/**", "!$test"]
          deny:
            - {pkg: exitcheck/internal/local, desc: what both need belongs in judge}
        local:
          files: ["**/internal/local/**", "!$test"]
          deny:
            - {pkg: exitcheck/internal/server, desc: what both need belongs in judge}
        product:
          files: ["!**/internal/rig/**", "!**/cmd/demo/**", "!**/cmd/bench/**", "!$test"]
          deny:
            - {pkg: exitcheck/internal/rig, desc: the rig is for tests and the demo}
            - {pkg: testing, desc: only tests and the rig import it}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # The example's recorded reports hold a digest of its code.
      - {path: ^examples/, linters: [usestdlibvars]}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
