package store

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"exitcheck/contract"
	"exitcheck/internal/rig/storetest"
)

// big does not fit 32 bits, as GitHub's ids no longer do.
const big = int64(1) << 40

// awkward is text that PostgreSQL would refuse as it is, and tamed is what becomes of it.
const awkward, tamed = "a\x00\xff'é", "a\uFFFD\uFFFD'é"

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// both runs a test on a new store of each kind.
func both(t *testing.T, test func(*testing.T, *Store)) {
	t.Helper()
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) { test(t, open(t, url, t.TempDir())) })
}

func open(t *testing.T, url, folder string) *Store {
	t.Helper()
	s := get(Open(t.Context(), url, folder))(t)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func get[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must(t, err)
		return value
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(CheckRun{}), cmp.AllowUnexported(contract.Pattern{})); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func notFound[T any](_ T, err error) bool { return errors.Is(err, ErrNotFound) }

func count(t *testing.T, s *Store, table string) int {
	t.Helper()
	return get(one(t.Context(), s, scalar[int], `SELECT count(*) FROM `+table))(t)
}

func column(t *testing.T, s *Store, query string) []string {
	t.Helper()
	return get(all(t.Context(), s, scalar[string], query))(t)
}
