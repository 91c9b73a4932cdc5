// Demo puts the IBAN example's runs through the real server and a stand-in GitHub,
// and prints what a reviewer would see. It needs only Go and git, and no network.
//
//	go run ./cmd/demo
//	go run ./cmd/demo --keep   # leave the pages up
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"exitcheck/internal/rig/example"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server"
)

func main() {
	var flags struct {
		Keep bool `help:"Leave the server's pages up until interrupted."`
	}
	kong.Parse(&flags, kong.Name("demo"), kong.Description("Put the IBAN example through Exitcheck and a stand-in GitHub."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := demo(ctx, os.Stdout, flags.Keep)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// An abandoned story is one in which the stand-in waited in vain, or a step failed. It is a panic, which demo reports as an error.
type abandoned string

// check abandons the story on an error.
func check(err error) {
	if err != nil {
		panic(abandoned(err.Error()))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func demo(ctx context.Context, out io.Writer, keep bool) (err error) {
	iban, err := example.Load()
	if err != nil {
		return err
	}
	gh, err := githubtest.Start(githubtest.Options{Patience: time.Minute, Fatal: func(message string) { panic(abandoned(message)) }})
	if err != nil {
		return err
	}
	defer gh.Close()
	address, stop, err := serve(gh)
	if err != nil {
		return err
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abandoned:
			err = errors.New(string(cause))
		default:
			panic(cause)
		}
		err = errors.Join(err, stop())
	}()

	(&story{Example: iban, out: out, gh: gh, server: address}).tell()
	if violations := gh.Violations(); len(violations) > 0 {
		return errors.New(strings.Join(violations, "\n"))
	}
	if keep {
		fmt.Fprintf(out, "\nThe pages are up until you press Ctrl-C. This link signs you in as the maintainer:\n%s/sign-in\n", address)
		<-ctx.Done()
	}
	return nil
}

// serve starts Exitcheck as the stand-in's App, with its data in a temporary folder.
func serve(gh *githubtest.Server) (address string, stop func() error, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	data, err := os.MkdirTemp("", "exitcheck-demo")
	if err != nil {
		return "", nil, errors.Join(err, listener.Close())
	}
	address = "http://" + listener.Addr().String()
	gh.DeliverTo(address + "/webhook")

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		done <- server.Run(ctx, server.Config{
			DataDir: data, Release: "demo", Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
			EvidenceTimeout: 6 * time.Hour, EscalationTimeout: 72 * time.Hour, SweepInterval: 10 * time.Minute,
			Credentials: server.Credentials{
				GitHubURL: gh.URL, AppID: githubtest.AppID, PrivateKey: gh.PrivateKey(),
				ClientID: githubtest.ClientID, ClientSecret: githubtest.ClientSecret,
				Secrets: func() [][]byte { return [][]byte{[]byte(gh.WebhookSecret())} },
			},
		}, listener)
	}()
	return address, func() error {
		cancel()
		return errors.Join(<-done, os.RemoveAll(data))
	}, nil
}
