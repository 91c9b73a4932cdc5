// Package storetest gives a test a database of its own.
//
// EXITCHECK_TEST_POSTGRES is the URL of a PostgreSQL server on which databases may be made.
// Without it, a test that needs one is skipped, or fails if EXITCHECK_TEST_ALL=1.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Each runs a test on both databases at once. The URL is empty for SQLite, as for store.Open.
func Each(t *testing.T, test func(t *testing.T, databaseURL string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, "") })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, Postgres(t)) })
}

// Postgres makes an empty database, which is dropped when the test ends, and returns its URL.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv("EXITCHECK_TEST_POSTGRES")
	if server == "" {
		lack(t, "set EXITCHECK_TEST_POSTGRES to the URL of a PostgreSQL server")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("EXITCHECK_TEST_POSTGRES is not a URL")
	}
	name := "exitcheck_test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// Exec runs statements on a PostgreSQL database.
func Exec(t testing.TB, databaseURL, statements string) {
	t.Helper()
	ctx := context.Background() // the test's own has ended by the time of its clean-up
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statements); err != nil {
		t.Fatal(err)
	}
}

// Client runs one of PostgreSQL's own programs, such as pg_dump.
func Client(t testing.TB, program string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		lack(t, "install "+program)
	}
	if out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

func lack(t testing.TB, mend string) {
	t.Helper()
	if os.Getenv("EXITCHECK_TEST_ALL") == "1" {
		t.Fatalf("this test needs PostgreSQL: %s", mend)
	}
	t.Skipf("this test needs PostgreSQL: %s", mend)
}
