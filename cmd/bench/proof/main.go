// Proof measures the proof condition on real merged changes in Go and TypeScript, and on hollow twins of them.
//
//	go run ./cmd/bench/proof \
//		../a-go-clone 20 'go test -json "$@" >"$REPORT"' \
//		../a-vitest-clone 10 'npx vitest run --reporter=junit --outputFile="$REPORT" "$@"'
//
// Each clone is followed by the number of changes to take, and by the shell command that runs its tests.
// That gets the packages or the test files as arguments, and writes its report to $REPORT. It runs in a
// copy of the clone, which shares the clone's node_modules. Reports are kept, so a second run only judges.
// The method is in docs/proof.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

type options struct {
	cache   string
	timeout time.Duration
}

func main() {
	userCache, _ := os.UserCacheDir()
	var o options
	flag.StringVar(&o.cache, "cache", filepath.Join(userCache, "exitcheck-bench", "proof"), "the `folder` for the copies and the reports")
	flag.DurationVar(&o.timeout, "timeout", 10*time.Minute, "the limit for one run of the tests")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() == 0 || flag.NArg()%3 != 0 {
		log.Fatal(`give each clone, its number of changes and its test command, such as: ../cli 20 'go test -json "$@" >"$REPORT"'`)
	}
	if err := measure(context.Background(), o, flag.Args(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context, o options, args []string, out io.Writer) error {
	var all []results
	for given := range slices.Chunk(args, 3) {
		count, err := strconv.Atoi(given[1])
		if err != nil || count < 1 {
			return fmt.Errorf("%s: give the number of changes after it, not %q", given[0], given[1])
		}
		found, err := measureClone(ctx, o, given[0], count, given[2], out)
		if err != nil {
			return fmt.Errorf("%s: %w", given[0], err)
		}
		all = append(all, found)
	}
	_, err := io.WriteString(out, summarise(all))
	return err
}

func measureClone(ctx context.Context, o options, dir string, count int, command string, out io.Writer) (results, error) {
	c, err := copyClone(o, dir, command)
	if err != nil {
		return results{}, err
	}
	found := results{clone: filepath.Base(c.dir), tip: c.tip}
	changes := c.choose(count)
	for i, m := range changes {
		fmt.Fprintf(out, "%s %d/%d %.10s %s\n", found.clone, i+1, len(changes), m.head, m.subject)
		forms, err := c.judgeWithTwins(ctx, m)
		if errors.Is(err, context.DeadlineExceeded) {
			forms = []judged{{merged: m, form: asMerged, reason: err.Error()}}
		} else if err != nil {
			return found, fmt.Errorf("%.10s: %w", m.head, err)
		}
		for _, j := range forms {
			fmt.Fprintln(out, j)
		}
		found.cases = append(found.cases, forms...)
	}
	return found, c.err
}
