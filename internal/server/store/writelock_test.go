package store

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

func TestAWriteWithPriorityWaitsForOneOtherAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newWriteLock()
		unlock, _ := l.lock(t.Context(), true)
		abandoned, abandon := context.WithCancel(t.Context())
		defer abandon()
		var order []string
		for _, name := range []string{"abandoned", "worker 1", "worker 2", "worker 3", "delivery 1", "delivery 2"} {
			ctx := t.Context()
			if name == "abandoned" {
				ctx = abandoned
			}
			go func() {
				if unlock, err := l.lock(ctx, name[0] == 'd'); !errors.Is(err, context.Canceled) {
					order = append(order, name)
					unlock()
				}
			}()
			synctest.Wait()
			abandon()
		}
		unlock()
		synctest.Wait()
		if want := []string{"worker 1", "delivery 1", "delivery 2", "worker 2", "worker 3"}; !slices.Equal(order, want) {
			t.Errorf("got %q, want %q", order, want)
		}
	})
}
