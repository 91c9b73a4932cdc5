-- +goose Up

-- When a check run showed the run, by GitHub's clock. The column shown_at is no longer
-- written: it holds the time of sending by the server's clock, which cannot be converted.
ALTER TABLE runs ADD COLUMN github_shown_at BIGINT NOT NULL DEFAULT 0;
