package server_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"exitcheck/internal/server"
)

func TestTheLogHoldsNoSecretWhereverItIsPut(t *testing.T) {
	const address = "https://bot:hunter2@registry.example.com/a"
	var written strings.Builder
	log := server.NewLog(&written, slog.LevelInfo)
	log.With("bound", address).WithGroup("group").Warn("fetching "+address,
		"text", address, "error", errors.New("cannot reach "+address), "list", []string{address}, slog.Group("inner", "text", address), "count", 3, "none", nil)
	slog.NewLogLogger(log.Handler(), slog.LevelWarn).Print(address)

	got := written.String()
	if strings.Contains(got, "hunter2") || strings.Count(got, "…@registry.example.com/a") != 7 || !strings.Contains(got, `"count":3,"none":null`) {
		t.Errorf("the log:\n%s", got)
	}
}
