-- +goose Up

-- The installation no longer covers it. An archived repository is not installed, yet is not removed.
ALTER TABLE repositories ADD COLUMN removed BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE repositories SET removed = TRUE WHERE NOT installed;

-- Sessions that were signed out of, for as long as a copy of their cookie could be used.
CREATE TABLE ended_sessions (
    digest     TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- The target's tip at the last judgement, or a later tip that is known to hold it.
ALTER TABLE pulls ADD COLUMN base_tip TEXT NOT NULL DEFAULT '';
UPDATE pulls SET base_tip = coalesce((
    SELECT base FROM runs
    WHERE runs.repository = pulls.repository AND runs.number = pulls.number AND runs.head = pulls.head AND NOT merge_group
    ORDER BY created_at DESC LIMIT 1), '') WHERE is_open;

-- The repository that the branch is in, as last judged, or 0. Many forks have a branch of the same name.
ALTER TABLE pulls ADD COLUMN head_repository BIGINT NOT NULL DEFAULT 0;
CREATE INDEX pulls_by_branch ON pulls (repository, head_ref);

-- Subjects that were in hand when a process died, and have had no whole turn since.
CREATE TABLE suspects (
    kind       TEXT NOT NULL,
    scope      BIGINT NOT NULL,
    name       TEXT NOT NULL,
    crashes    BIGINT NOT NULL,
    crashed_at BIGINT NOT NULL,
    trial      TEXT NOT NULL DEFAULT '',
    blamed     BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (scope, kind, name)
);
