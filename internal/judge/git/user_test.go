package git

import (
	"testing"

	"exitcheck/internal/rig/gittest"
)

func TestIgnoredTakesPathsAsTheyAre(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Start", files{".gitignore": "build/\n*.log\n!kept.log\n"})
	local := open(t, repo.Dir)
	got := must(local.Ignored(t.Context(), []string{"build/absent/x", ":(top)a.log", "kept.log", "*", "a.go"}))(t)
	equal(t, "ignored", got, []string{"build/absent/x", ":(top)a.log"})
	equal(t, "none", must(local.Ignored(t.Context(), []string{"a.go"}))(t), nil)
}

func TestAPushedTraceIsWhatAMirrorReads(t *testing.T) {
	remote := gittest.New(t)
	head := remote.Commit("Start", files{"a.txt": "one\n"})
	local, mirror := open(t, remote.Clone().Dir), mirrorOf(t, remote, head)
	for _, trace := range []string{"first", "first", "second"} {
		must(local.PushTrace(t.Context(), "", Ref{head, "main"}, []byte(trace)))(t)
		equal(t, "trace", string(must(mirror.Trace(t.Context(), head, 100))(t)), trace)
	}
}
