-- +goose Up

-- The force pushes and deletions of branches that have a chain. Deliveries and GitHub's
-- activity log each report one, and a row from the source 'chain' says that one was recorded.
CREATE TABLE rewrites (
    repository  BIGINT NOT NULL,
    source      TEXT NOT NULL,
    id          TEXT NOT NULL,
    branch      TEXT NOT NULL,
    old_tip     TEXT NOT NULL,
    new_tip     TEXT NOT NULL DEFAULT '', -- empty for a deletion
    pusher      TEXT NOT NULL DEFAULT '',
    happened_at BIGINT NOT NULL,
    PRIMARY KEY (repository, source, id)
);

-- A side door on a commit that stayed, after a commit that was removed, is a recorded force push.
INSERT INTO rewrites (repository, source, id, branch, old_tip, new_tip, happened_at)
SELECT c.repository, 'chain', c.branch || ' ' || CAST(c.sequence AS TEXT), c.branch, earlier.sha, c.sha, c.created_at
FROM checkpoints c JOIN checkpoints earlier ON earlier.repository = c.repository AND earlier.branch = c.branch AND earlier.sequence = c.sequence - 1
WHERE c.side_door AND earlier.removed AND NOT c.removed;

-- Verdicts under a task whose runs a restore lost, as their check runs tell of them.
CREATE TABLE lost_attempts (
    repository BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    head       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    task       TEXT NOT NULL,
    verdict    TEXT NOT NULL,
    gist       TEXT NOT NULL,
    PRIMARY KEY (repository, number, head, created_at)
);
