-- +goose Up

-- The workflow runs that have ended, since GitHub forgets one that is deleted.
CREATE TABLE workflow_runs (
    repository      BIGINT NOT NULL,
    sha             TEXT NOT NULL,
    id              BIGINT NOT NULL,
    attempt         BIGINT NOT NULL,
    workflow        TEXT NOT NULL,
    event           TEXT NOT NULL,
    branch          TEXT NOT NULL,
    head_repository BIGINT NOT NULL,
    conclusion      TEXT NOT NULL,
    created_at      BIGINT NOT NULL,
    tested_base     TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (repository, sha, id)
);

-- For the newest runs of many repositories at once.
CREATE INDEX runs_newest ON runs (created_at, id, repository);
