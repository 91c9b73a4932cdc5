package git

import (
	"context"
	"errors"
	"strings"
	"testing"

	"exitcheck/internal/rig/gittest"
)

func TestHeavyUsesTakeTurnsAndLightOnesNeverWait(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	tip := repo.Import("main", gittest.Files{"large": strings.Repeat("x", heavyBytes+1), "small": "x"})
	mirrors, url := newMirrors(t), repo.Serve(token)
	read := func(path string) *Mirror {
		mirror := openMirror(t, mirrors, 1, url)
		must(mirror.Fetch(t.Context(), nil, []string{tip}))(t)
		must(mirror.Read(t.Context(), []string{repo.Git("rev-parse", tip+":"+path)}, 2*heavyBytes))(t)
		return mirror
	}
	var heavy *Mirror
	for range maxHeavy {
		heavy = read("large")
	}
	light := read("small")

	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if err := light.admitBytes(impatient, heavyBytes); !errors.Is(err, context.Canceled) {
		t.Errorf("one more heavy use did not wait: %v", err)
	}
	heavy.Close()
	read("large")
}

func TestAUseThatStaysLightIsRefusedBeforeItCompares(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	base := repo.Import("main", gittest.Files{"a": "a\n"})
	small := repo.Import("main", gittest.Files{"a": "b\n"})
	large := repo.Import("main", gittest.Files{"large": strings.Repeat("x", heavyBytes+1)})
	mirror := openMirror(t, newMirrors(t), 1, repo.Serve(token))
	must(mirror.Fetch(t.Context(), nil, []string{base, small, large}))(t)
	mirror.StayLight()
	equal(t, "edits", len(must(mirror.Edits(t.Context(), base, small, nil))(t)), 1)
	_, err := mirror.Edits(t.Context(), base, large, nil)
	fails(t, err, ErrTooLarge, "8.0 MiB")
}
