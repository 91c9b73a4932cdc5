package store

import "context"

// Finished reports whether a task has a checkpoint in a repository.
func (s *Store) Finished(ctx context.Context, repository int64, task string) (bool, error) {
	return one(ctx, s, scalar[bool], `SELECT count(*) > 0 FROM checkpoints WHERE repository = $1 AND lower(task) = lower($2)`, repository, text(task))
}
