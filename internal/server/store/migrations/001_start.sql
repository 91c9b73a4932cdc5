-- One schema serves SQLite and PostgreSQL. A time is microseconds since 1970, and 0 is never.

-- +goose Up
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE public_keys (
    pem        TEXT PRIMARY KEY,
    first_used BIGINT NOT NULL
);

CREATE TABLE repositories (
    id             BIGINT PRIMARY KEY,
    installation   BIGINT NOT NULL,
    owner          TEXT NOT NULL,
    name           TEXT NOT NULL,
    default_branch TEXT NOT NULL,
    installed      BOOLEAN NOT NULL DEFAULT TRUE,
    guarded        TEXT NOT NULL DEFAULT '[]', -- each layer's branch patterns, as last surveyed
    surveyed       TEXT NOT NULL DEFAULT ''    -- the default branch's tip at that time
);
CREATE INDEX repositories_by_installation ON repositories (installation);

-- What is to be looked at again. A River job only says that an installation has some.
CREATE TABLE subjects (
    kind          TEXT NOT NULL,
    scope         BIGINT NOT NULL,
    name          TEXT NOT NULL,
    installation  BIGINT NOT NULL,
    wanted_at     BIGINT NOT NULL DEFAULT 0,
    urgent        BOOLEAN NOT NULL DEFAULT FALSE,
    delivery      TEXT NOT NULL DEFAULT '',
    holder        TEXT NOT NULL DEFAULT '',
    held_until    BIGINT NOT NULL DEFAULT 0,
    due_at        BIGINT NOT NULL DEFAULT 0,
    failures      BIGINT NOT NULL DEFAULT 0,
    failing_since BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, scope, name)
);
CREATE INDEX subjects_wanted ON subjects (installation, urgent DESC, wanted_at) WHERE wanted_at > 0;
CREATE INDEX subjects_due ON subjects (due_at) WHERE due_at > 0;
CREATE INDEX subjects_held ON subjects (held_until) WHERE held_until > 0;

CREATE TABLE watches (
    repository BIGINT NOT NULL,
    topic      TEXT NOT NULL,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    pending    BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (repository, topic, kind, name)
);
CREATE INDEX watches_by_subject ON watches (repository, kind, name);

CREATE TABLE pulls (
    repository BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    head       TEXT NOT NULL,
    head_ref   TEXT NOT NULL,
    base_ref   TEXT NOT NULL,
    is_open    BOOLEAN NOT NULL,
    updated_at BIGINT NOT NULL,

    judged     TEXT NOT NULL DEFAULT '', -- a digest of what it said of itself when last judged
    stamp      TEXT NOT NULL DEFAULT '', -- of the contract that judged it
    tasks      TEXT NOT NULL DEFAULT '[]',
    notice     TEXT NOT NULL DEFAULT '', -- what its comment should say
    swept      TEXT NOT NULL DEFAULT '', -- a digest of its CI, as the last sweep saw it

    comment_id       BIGINT NOT NULL DEFAULT 0,
    comment_digest   TEXT NOT NULL DEFAULT '',
    comment_tried_at BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (repository, number)
);
CREATE INDEX pulls_open ON pulls (repository) WHERE is_open;

CREATE TABLE heads (
    repository      BIGINT NOT NULL,
    sha             TEXT NOT NULL,
    number          BIGINT NOT NULL,
    first_seen      BIGINT NOT NULL,
    pusher          TEXT NOT NULL DEFAULT '',
    waiting_for     TEXT NOT NULL DEFAULT '',
    waiting_since   BIGINT NOT NULL DEFAULT 0,
    escalated_since BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (repository, sha, number)
);

-- What a pull request once showed, and GitHub may no longer.
CREATE TABLE sightings (
    repository BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    kind       TEXT NOT NULL,
    value      TEXT NOT NULL,
    seen_at    BIGINT NOT NULL,
    PRIMARY KEY (repository, number, kind, value)
);

-- An approving review, or a press of the Approve button, as it was given.
CREATE TABLE approvals (
    repository BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    id         TEXT NOT NULL,
    login      TEXT NOT NULL,
    bot        BOOLEAN NOT NULL,
    head       TEXT NOT NULL,
    run        TEXT NOT NULL, -- for the button, the run that showed it
    waiver     TEXT NOT NULL,
    given_at   BIGINT NOT NULL,
    PRIMARY KEY (repository, number, id)
);

CREATE TABLE merge_groups (
    repository BIGINT NOT NULL,
    sha        TEXT NOT NULL,
    number     BIGINT NOT NULL,
    ref        TEXT NOT NULL,
    base       TEXT NOT NULL,
    branch     TEXT NOT NULL,
    alive      BOOLEAN NOT NULL,
    PRIMARY KEY (repository, sha)
);
CREATE INDEX merge_groups_alive ON merge_groups (repository) WHERE alive;

CREATE TABLE runs (
    id                TEXT PRIMARY KEY,
    repository        BIGINT NOT NULL,
    number            BIGINT NOT NULL,
    head              TEXT NOT NULL,
    base              TEXT NOT NULL,
    branch            TEXT NOT NULL,
    merge_group       BOOLEAN NOT NULL,
    preview           BOOLEAN NOT NULL,
    task              TEXT NOT NULL,
    verdict           TEXT NOT NULL,
    projection_digest TEXT NOT NULL,
    fingerprint       TEXT NOT NULL,
    digest            TEXT NOT NULL,
    gist              TEXT NOT NULL,
    created_at        BIGINT NOT NULL,
    shown_at          BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_head ON runs (repository, head, created_at);
CREATE INDEX runs_by_pull ON runs (repository, number, created_at);
CREATE INDEX runs_by_task ON runs (repository, task, created_at);
CREATE INDEX runs_by_time ON runs (repository, created_at);

-- Run artifacts and reports, gzipped, by the digest of their own bytes.
CREATE TABLE files (
    digest     TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    content    BYTEA NOT NULL
);

CREATE TABLE run_files (
    run    TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (run, digest)
);
CREATE INDEX run_files_by_digest ON run_files (digest);

CREATE TABLE check_runs (
    repository   BIGINT NOT NULL,
    sha          TEXT NOT NULL,
    name         TEXT NOT NULL,
    id           BIGINT NOT NULL,
    external_id  TEXT NOT NULL,
    completed    BOOLEAN NOT NULL,
    sent_at      BIGINT NOT NULL,
    unsure_until BIGINT NOT NULL,
    doubts       BIGINT NOT NULL DEFAULT 0, -- how often something else than its writer has doubted it
    PRIMARY KEY (repository, sha, name)
);

-- Parsed evidence, gzipped.
CREATE TABLE evidence (
    repository BIGINT NOT NULL,
    need       TEXT NOT NULL,
    run        BIGINT NOT NULL,
    attempt    BIGINT NOT NULL,
    sha        TEXT NOT NULL,
    branch     TEXT NOT NULL, -- of which it is a baseline, if any
    url        TEXT NOT NULL,
    run_at     BIGINT NOT NULL,
    parsed     BYTEA NOT NULL,
    PRIMARY KEY (repository, need, run, attempt)
);
CREATE INDEX evidence_by_branch ON evidence (repository, need, branch, run_at);

-- The workflow runs and analyses that a pull request's verdicts have rested on.
CREATE TABLE pull_evidence (
    repository BIGINT NOT NULL,
    run        BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    PRIMARY KEY (repository, run, number)
);

CREATE TABLE checkpoints (
    repository BIGINT NOT NULL,
    branch     TEXT NOT NULL,
    sequence   BIGINT NOT NULL,
    sha        TEXT NOT NULL,
    number     BIGINT NOT NULL DEFAULT 0,
    side_door  BOOLEAN NOT NULL DEFAULT FALSE,
    removed    BOOLEAN NOT NULL DEFAULT FALSE, -- from the branch, by a later force push
    task       TEXT NOT NULL, -- the task that it finished, if it was accepted under one
    run        TEXT NOT NULL,
    record     BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (repository, branch, sequence)
);
CREATE INDEX checkpoints_by_task ON checkpoints (repository, task);
CREATE INDEX checkpoints_by_run ON checkpoints (run);
CREATE INDEX checkpoints_by_pull ON checkpoints (repository, number);
