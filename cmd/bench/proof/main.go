// Proof measures the proof condition on real merged changes in Go and TypeScript, and on hollow twins of them.
//
//	go run ./cmd/bench/proof -changes 20 \
//		../a-go-clone 'go test -json "$@" >"$REPORT"' \
//		../a-vitest-clone 'npx vitest run --reporter=junit --outputFile="$REPORT" "$@"'
//
// Each clone is followed by the shell command that runs its tests. That gets the packages or the test
// files as arguments, and writes its report to $REPORT. It runs in a copy of the clone, which shares
// the clone's node_modules. Reports are kept, so a second run only judges. The method is in docs/proof.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"
)

type options struct {
	cache   string
	changes int
	timeout time.Duration
}

func main() {
	userCache, _ := os.UserCacheDir()
	var o options
	flag.StringVar(&o.cache, "cache", filepath.Join(userCache, "exitcheck-bench", "proof"), "the `folder` for the copies and the reports")
	flag.IntVar(&o.changes, "changes", 20, "how many changes to take from each clone")
	flag.DurationVar(&o.timeout, "timeout", 10*time.Minute, "the limit for one run of the tests")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() == 0 || flag.NArg()%2 != 0 {
		log.Fatal(`give each clone and its test command, such as: ../cli 'go test -json "$@" >"$REPORT"'`)
	}
	if err := measure(context.Background(), o, flag.Args(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context, o options, pairs []string, out io.Writer) error {
	var all []results
	for i := 0; i < len(pairs); i += 2 {
		found, err := measureClone(ctx, o, pairs[i], pairs[i+1], out)
		if err != nil {
			return fmt.Errorf("%s: %w", pairs[i], err)
		}
		all = append(all, found)
	}
	_, err := io.WriteString(out, summarise(all))
	return err
}

func measureClone(ctx context.Context, o options, dir, command string, out io.Writer) (results, error) {
	c, err := copyClone(o, dir, command)
	if err != nil {
		return results{}, err
	}
	found := results{clone: filepath.Base(c.dir), tip: c.tip}
	changes := c.choose(o.changes)
	for i, m := range changes {
		fmt.Fprintf(out, "%s %d/%d %.10s %s\n", found.clone, i+1, len(changes), m.head, m.subject)
		judged, err := c.judgeWithTwins(ctx, m)
		if err != nil {
			return found, fmt.Errorf("%.10s: %w", m.head, err)
		}
		for _, j := range judged {
			fmt.Fprintln(out, j)
		}
		found.cases = append(found.cases, judged...)
	}
	return found, c.err
}
