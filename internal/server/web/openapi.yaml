openapi: 3.0.3
info:
  title: Exitcheck
  version: "1"
  description: >-
    The runs and checkpoints of the repositories that the caller can read on GitHub. Any other
    repository is answered as if it did not exist. Later releases may add fields, parameters and kinds.
servers:
  - url: /api/v1
security:
  - token: []
  - session: []

paths:
  /runs:
    get:
      operationId: listRuns
      summary: List runs, the newest first
      parameters:
        - {name: repository, in: query, description: "owner/name; default: all that the caller can read", schema: {type: string}}
        - {name: verdict, in: query, schema: {$ref: "#/components/schemas/Verdict"}}
        - {name: task, in: query, description: "In any letter case. An issue is #12, which a URL writes as %2312.", schema: {type: string}}
        - {name: pull_request, in: query, schema: {type: integer, minimum: 1}}
        - {name: branch, in: query, description: The branch that the change is proposed to., schema: {type: string}}
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of runs.
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        5XX: {$ref: "#/components/responses/Unavailable"}

  /runs/{id}:
    get:
      operationId: getRun
      summary: Get one run
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The run. Its findings and facts are in its run artifact.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Run"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        5XX: {$ref: "#/components/responses/Unavailable"}

  /checkpoints:
    get:
      operationId: listCheckpoints
      summary: List a guarded branch's chain, the newest record first
      parameters:
        - {name: repository, in: query, required: true, description: owner/name, schema: {type: string}}
        - {name: branch, in: query, description: "Default: the default branch, or else the first that has a chain.", schema: {type: string}}
        - {name: commit, in: query, description: "The start of the id of the commit on the branch, or of the head that was merged.", schema: {type: string, pattern: "^[0-9a-fA-F]{4,64}$"}}
        - {name: pull_request, in: query, schema: {type: integer, minimum: 1}}
        - {name: side_doors, in: query, description: Only side doors., schema: {type: boolean, default: false}}
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of the chain.
          content:
            application/json:
              schema:
                type: object
                required: [repository, branch, branches, checkpoints]
                properties:
                  repository: {type: string}
                  branch: {type: string}
                  branches: {type: array, description: All that have a chain., items: {type: string}}
                  checkpoints: {type: array, items: {$ref: "#/components/schemas/Checkpoint"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        5XX: {$ref: "#/components/responses/Unavailable"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: A person's GitHub token. It is sent on to GitHub, to ask which repositories it reaches, and is not stored.
    session:
      type: apiKey
      in: cookie
      name: __Host-exitcheck-session
      description: Set by signing in to the pages. Without HTTPS its name is exitcheck-session.

  parameters:
    cursor: {name: cursor, in: query, description: The next_cursor of the page before., schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 30}}

  responses:
    BadRequest:
      description: A parameter is unknown, repeated, missing or out of range.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unauthorized:
      description: There is no session or token, or GitHub does not take it for a person's.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NotFound:
      description: It does not exist, or the caller may not see it.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unavailable:
      description: GitHub (502) or the database (500) does not answer.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
    NextCursor: {type: string, description: Absent on the last page.}
    Verdict: {type: string, enum: [accept, reject, escalate, wait]}
    Commit: {type: string, pattern: "^[0-9a-f]{40,64}$"}
    Digest: {type: string, pattern: "^sha256:[0-9a-f]{64}$"}

    Run:
      type: object
      required: [id, url, repository, pull_request, branch, base, head, merge_group, preview, verdict, headline,
                 excused, overdue, incomplete, superseded, stopped_by, would_stop, projection_digest, artifact_digest, artifact_url, created_at]
      properties:
        id: {type: string, description: Whoever has it can open the run's page and artifact.}
        url: {type: string, format: uri}
        repository: {type: string, description: "owner/name, as it is now"}
        pull_request: {type: integer}
        title: {type: string, description: The pull request's.}
        author: {type: string}
        agent: {type: string, description: By its first mark.}
        task: {type: string}
        branch: {type: string}
        base: {$ref: "#/components/schemas/Commit"}
        head: {$ref: "#/components/schemas/Commit"}
        merge_group: {type: boolean, description: The head is the pull request's entry in a merge queue.}
        preview: {type: boolean, description: The branch is not guarded.}
        verdict: {$ref: "#/components/schemas/Verdict"}
        headline: {type: string, description: The check run's title.}
        excused: {type: boolean, description: No layer of the contract applies.}
        overdue: {type: boolean, description: It is rejected only because nobody decided in time.}
        incomplete: {type: boolean, description: "Evidence was missing or still to come, so the run is equivalent to no other."}
        superseded: {type: boolean, description: The pull request has a later run. Runs of its merge groups are counted apart.}
        refused_by: {type: array, description: Those who may decide and have requested changes., items: {type: string}}
        stopped_by: {type: array, description: The conditions that fail or escalate., items: {type: string}}
        would_stop: {type: array, description: "Those that would, were their layer enforced.", items: {type: string}}
        projection_digest: {$ref: "#/components/schemas/Digest"}
        artifact_digest: {$ref: "#/components/schemas/Digest"}
        artifact_url: {type: string, format: uri}
        created_at: {type: string, format: date-time}

    Checkpoint:
      type: object
      required: [sequence, commit, kind, removed, tree_judged, digest]
      properties:
        sequence: {type: integer, minimum: 1}
        commit: {$ref: "#/components/schemas/Commit"}
        kind:
          type: string
          enum: [start, accepted, approved, waived, outside, side_door, damaged, renamed, deleted, recreated, acknowledgement]
          description: How the commit came in. A damaged record fails its signature, and tells only its place and commit. The last four kinds bring no commit, and repeat that of the record before.
        door: {type: string, enum: [direct_push, bypass, force_push]}
        reason: {type: string}
        removed: {type: boolean, description: A later force push took the commit off the branch.}
        acknowledged_in: {type: integer, description: The record that acknowledges this side door.}
        acknowledged_by: {type: string, description: Who made this acknowledgement.}
        pull_request: {type: integer}
        merged_by: {type: string}
        task: {type: string}
        run: {type: string, description: The id of the run that stood on the check.}
        approved_by: {type: array, items: {type: string}}
        waived_by: {type: array, items: {type: string}}
        reviewed_by: {type: array, description: The other people whose approving reviews stood at the merge. The signed record does not hold them., items: {type: string}}
        tree_judged: {type: boolean, description: The commit's tree is the one that the run judged.}
        digest: {$ref: "#/components/schemas/Digest"}
        previous: {$ref: "#/components/schemas/Digest"}
        recorded_at: {type: string, format: date-time}
