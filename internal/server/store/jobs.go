package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
)

// JobsPerInstallation is the most jobs that are added for one installation at a time. More would find no free worker.
const JobsPerInstallation = 8

// A Job tells River's workers that an installation has a subject waiting. A worker takes one
// subject, and adds another job at the back of the queue if more remain, so installations take turns.
type Job struct {
	Installation int64 `json:"installation"`
}

// Kind is the job's name in River's table.
func (Job) Kind() string { return "turn" }

// NewRiverClient returns a client of this database.
func (s *Store) NewRiverClient(config river.Config) (*river.Client[*sql.Tx], error) {
	config.FetchCooldown = 5 * time.Millisecond // River announces new jobs, and fetches them, no more often than this
	return river.NewClient(s.driver, &config)
}

// NewJobs receives the jobs that this process commits to SQLite, sooner than River does. Some may be left out.
// On PostgreSQL it receives nothing, since River hears of each job at once.
func (s *Store) NewJobs() <-chan Job { return s.newJobs }

func (s *Store) announce(jobs []Job) {
	for _, job := range jobs {
		select {
		case s.newJobs <- job:
		default:
		}
	}
}

// addJobs adds a job for each mention of an installation, up to JobsPerInstallation, in the open transaction.
func (s *Store) addJobs(ctx context.Context, installations ...int64) error {
	counts := map[int64]int{}
	for _, installation := range installations {
		if counts[installation]++; counts[installation] > JobsPerInstallation {
			continue
		}
		if _, err := s.jobs.InsertTx(ctx, s.tx, Job{installation}, nil); err != nil {
			return err
		}
		s.added = append(s.added, Job{installation})
	}
	return nil
}

// addJobIfWaiting adds a job for an installation if it has a subject waiting.
func (s *Store) addJobIfWaiting(ctx context.Context, installation int64) error {
	waiting, err := all(ctx, s, scalar[int64], `SELECT installation FROM subjects WHERE installation = $1 AND wanted_at > 0 AND holder = '' LIMIT 1`, installation)
	if err != nil {
		return err
	}
	return s.addJobs(ctx, waiting...)
}

// ReplaceLostJobs adds jobs for the subjects that are waiting, since a process can die between
// taking a job and claiming a subject. A job too many finds no subject and does nothing.
func (s *Store) ReplaceLostJobs(ctx context.Context) error {
	installations, err := all(ctx, s, scalar[int64], `SELECT DISTINCT installation FROM subjects WHERE wanted_at > 0 AND holder = ''`)
	for _, installation := range installations {
		err = errors.Join(err, s.Atomically(ctx, func(s *Store) error {
			return s.addJobs(ctx, slices.Repeat([]int64{installation}, JobsPerInstallation)...)
		}))
	}
	return err
}

// Resume takes back the work that an earlier process left unfinished on SQLite, where no other
// process can be at work. On PostgreSQL it does nothing: only the end of a lease shows that a replica has died.
func (s *Store) Resume(ctx context.Context) error {
	if s.dialect != goose.DialectSQLite3 {
		return nil
	}
	if err := s.LockDataFolder(); err != nil {
		return err
	}
	return errors.Join(s.WakeDue(ctx, time.Now().Add(24*time.Hour)), s.ReplaceLostJobs(ctx))
}
