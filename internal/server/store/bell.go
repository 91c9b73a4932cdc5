package store

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// A bell tells River at once of a job that this process has committed. On SQLite,
// River's own listener polls every 50 ms, which is half the time to a verdict.
// A job from another process is found by River's fetch, once a second.
type bell chan struct{}

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

type belledDriver struct {
	riverdriver.Driver[*sql.Tx]
	bell bell
}

func (d belledDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return belledListener{d.Driver.GetListener(params), d.bell}
}

type belledListener struct {
	riverdriver.Listener
	bell bell
}

func (l belledListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-l.bell:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue": "` + river.QueueDefault + `"}`}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
