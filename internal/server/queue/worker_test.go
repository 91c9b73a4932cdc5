package queue

import (
	"testing"
	"time"

	"exitcheck/internal/server/store"
)

func TestOnlyMaintenanceKeepsItsScheduleThroughFailures(t *testing.T) {
	next := time.Now().Add(2 * time.Minute)
	retry := func(kind store.Kind, failures int) time.Time {
		return retryTime(store.Lease{Subject: store.Subject{Kind: kind}, Failures: failures}, next)
	}
	if got := retry(store.Upkeep, 0); !got.Before(next) {
		t.Errorf("maintenance's first retry is at %v, with its next round at %v", got, next)
	}
	if got := retry(store.Upkeep, 20); !got.Equal(next) {
		t.Errorf("maintenance that keeps failing is tried at %v, want %v", got, next)
	}
	if got := retry(store.Commit, 20); !got.After(next) {
		t.Errorf("a commit that keeps failing is tried at %v, want a longer pause", got)
	}
}
