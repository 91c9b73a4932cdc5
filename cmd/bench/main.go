// Bench builds exitcheck, measures it beside its baselines and prints a Markdown table.
//
//	go run ./cmd/bench
//	go run ./cmd/bench -rows sarif,files
//
// It needs a clone with its history, and Go, git, npm, tar and diff-cover, on Linux or macOS. A wrong verdict ends it with
// status 1; a missed target is only shown. The method is in docs/performance.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A group is the rows that share their inputs.
type group struct {
	name    string
	measure func(bench) []row
}

var groups = []group{
	{"start", startRows}, {"json", jsonRows}, {"yaml", yamlRows}, {"files", fileRows}, {"tests", testRows}, {"sarif", sarifRows},
	{"coverage", coverageRows}, {"limits", limitRows}, {"delivery", deliveryRows}, {"burst", burstRows}, {"database", databaseRows},
	{"pages", pageRows}, {"flood", floodRows}, {"scale", scaleRows},
}

// A bench is where one group works.
type bench struct {
	cache  string // downloads and programs
	binary string // the build of exitcheck to measure
	dir    string // the group's inputs, left for a profiler until its next run
}

func (b bench) program(name string) string { return filepath.Join(b.cache, "bin", name) }

func (b bench) file(name string) string { return filepath.Join(b.dir, name) }

// write saves an input and returns its path.
func (b bench) write(name, content string) string {
	check(os.WriteFile(b.file(name), []byte(content), 0o600))
	return b.file(name)
}

func main() {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	userCache, _ := os.UserCacheDir()
	rows := flag.String("rows", strings.Join(names, ","), "the groups of rows to measure")
	cache := flag.String("cache", filepath.Join(userCache, "exitcheck-bench"), "the `folder` for downloads, programs and inputs")
	flag.Parse()
	log.SetFlags(log.Ltime)
	chosen := strings.Split(*rows, ",")
	for _, name := range append(chosen, flag.Args()...) {
		if !slices.Contains(names, name) || flag.NArg() > 0 {
			log.Fatalf("choose rows with -rows, from %s", strings.Join(names, ","))
		}
	}

	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			log.Fatal(cause)
		default:
			panic(cause)
		}
	}()
	start, b := time.Now(), bench{cache: must(filepath.Abs(*cache)), binary: "exitcheck"}
	b.build()
	fmt.Print(tableHead)
	for _, g := range groups {
		if slices.Contains(chosen, g.name) {
			b.dir = filepath.Join(b.cache, "inputs", g.name)
			check(os.RemoveAll(b.dir))
			check(os.MkdirAll(b.dir, 0o700))
			for _, r := range g.measure(b) {
				fmt.Println(r)
			}
		}
	}
	fmt.Printf("\n%s/%s, %d cores, %s, %s; %s in all.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), run("", "git", "version"), time.Since(start).Round(time.Second))
}

// build builds exitcheck as a release is built, and the tools.
func (b bench) build() {
	root := filepath.Dir(run("", "go", "env", "GOMOD"))
	check(os.Setenv("CGO_ENABLED", "0"))
	check(os.Setenv("GOBIN", b.program("")))
	run(root, "go", "build", "-ldflags=-s -w", "-o", b.program("exitcheck"), "./cmd/app")
	run(filepath.Join(root, "cmd", "bench", "tools"), "go", "install", "./...")
}

const lastRelease = "348f38d"

// released returns a bench that measures the last release, which it builds once.
func (b bench) released() bench {
	b.binary = "exitcheck-" + lastRelease
	if _, err := os.Stat(b.program(b.binary)); err != nil {
		source, archive := b.file("release"), b.file("release.tar")
		check(os.MkdirAll(source, 0o700))
		run(filepath.Dir(run("", "go", "env", "GOMOD")), "git", "archive", "--output", archive, lastRelease)
		run(source, "tar", "-xf", archive)
		run(source, "go", "build", "-ldflags=-s -w", "-o", b.program(b.binary), "./cmd/app")
	}
	return b
}

// A failure ends the benchmark. It travels as a panic, so that servers are stopped on the way out.
type failure string

func require(holds bool, format string, args ...any) {
	if !holds {
		panic(failure(fmt.Sprintf(format, args...)))
	}
}

func check(err error) { require(err == nil, "%v", err) }

func must[T any](value T, err error) T {
	check(err)
	return value
}
