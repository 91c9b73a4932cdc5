version: 1

task:
  title: Reject an invalid IBAN with status 422
  requirement: docs/requirements/REQ-142.md
  agent:
    model: some-model-2026-10
    prompt: Implement docs/requirements/REQ-142.md.
    parameters: {temperature: 0}
    tools: [edit, shell]

conditions:
  - acceptance: {evidence: [unit], tests: ["*TestREQ142*"]}
  - scope: {allow: [src/payments/]}
  - protected: {paths: [src/payments/req142_test.go]}
