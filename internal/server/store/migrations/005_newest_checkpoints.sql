-- +goose Up

-- For the newest merges of many repositories at once.
CREATE INDEX checkpoints_newest ON checkpoints (created_at, sequence, repository);
