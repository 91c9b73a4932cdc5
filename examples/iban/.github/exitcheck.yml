# What every agent's pull request must meet. A task adds conditions of its own.
version: 1

evidence:
  unit:    {workflow: ci.yml, artifact: unit, files: go-test.json}
  gosec:   {workflow: ci.yml, artifact: gosec, files: gosec.sarif}
  openapi: {workflow: ci.yml, artifact: openapi, files: openapi.json}

conditions:
  - regression:
      evidence: [unit]
      strict: true
  - dependencies:
      allow:
        go: ["golang.org/x/**"]
    hint: Use the standard library, or ask for an allowlist entry.
  - api: {evidence: [openapi], permit: none}
  - sast: {evidence: [gosec], min_severity: medium}
