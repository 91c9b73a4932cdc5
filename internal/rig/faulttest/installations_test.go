package faulttest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

func TestANewInstallationChecksThePullRequestsAlreadyOpen(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo = w.Server.Repo("acme/payments")
	w.repo.Push("main", commit{Files: files{".github/exitcheck.yml": tested}})
	w.Server.Repo("acme/empty")
	good, bad, closed := w.open("src/a.go"), w.open("Makefile"), w.open("src/b.go")
	finish(good.Run("ci.yml"), true)
	closed.Close()
	w.Install("acme")
	good.WaitCheck("success")
	bad.WaitCheck("failure")
	w.recovers()
	w.onlyShowed(closed)
}

func TestWhatHappenedWhileTheAppWasAwayIsJudgedOnItsReturn(t *testing.T) {
	t.Parallel()
	for name, absence := range map[string]func(*world) (end func()){
		"suspended": func(w *world) func() {
			w.Installation("acme").Suspend()
			return w.Installation("acme").Unsuspend
		},
		"removed": func(w *world) func() {
			w.Installation("acme").Remove()
			return func() { w.Install("acme") }
		},
		"taken out": func(w *world) func() {
			w.Installation("acme").Drop(w.repo)
			return func() { w.Installation("acme").Add(w.repo) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := start(t, tested)
			rerun := w.open("src/a.go")
			run := finish(rerun.Run("ci.yml"), true)
			rerun.WaitComment("Accepted")
			// The App leaves in the middle of a turn, and is not told.
			hang := w.Inject(fault{Kind: githubtest.Hang, Calls: "GET /pulls/", Times: 1})
			cut := w.open("Makefile")
			hang.WaitHit()
			w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
			end := absence(w)
			w.Disrupt(githubtest.DeliveryFaults{})
			hang.Lift()
			w.recovers()
			if repository, err := w.Store.Repository(t.Context(), w.repo.ID); err != nil || repository.Installed {
				t.Errorf("it is taken for installed: %v", err)
			}

			finish(run.RerunAll(), false)
			opened := w.open("LICENSE")
			end()
			for _, pr := range []*githubtest.Pull{rerun, cut, opened} {
				if pr.WaitComment(pr.WaitCheck("failure", "Rejected").DetailsURL); len(pr.Comments()) != 1 {
					t.Errorf("comments: %+v", pr.Comments())
				}
			}
		})
	}
}

func TestALateDeliveryFromAFormerInstallationDoesNotTakeTheRepositoryBack(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	w.Disrupt(githubtest.DeliveryFaults{Drop: 1})
	pr := w.open("src/a.go")
	w.Disrupt(githubtest.DeliveryFaults{})
	w.Installation("acme").Remove()
	second := w.Install("acme")
	pr.WaitComment("Accepted")
	for _, delivery := range w.Deliveries() {
		if delivery.Event == "pull_request" {
			w.deliver(delivery.Event, w.WebhookSecret(), delivery.Body)
		}
	}
	w.recovers()
	if repository, err := w.Store.Repository(t.Context(), w.repo.ID); !repository.Installed || repository.Installation != second.ID {
		t.Errorf("%+v %v", repository, err)
	}
}

func TestAWithheldPermissionIsNamedOnTheCheckUntilItIsGranted(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	w.Installation("acme").Withhold("actions")
	w.ExpireTokens()
	pr := w.open("src/a.go")
	finish(pr.Run("ci.yml"), true)
	pr.WaitCheck("in_progress", "cannot judge", "/actions/", "403")
	w.Disrupt(githubtest.DeliveryFaults{Lose: 1}) // as for a replica that the news does not reach
	w.Installation("acme").AcceptPermissions()
	pr.WaitCheck("success")
}

func TestARefusalThatLastsIsNotAskedAgainWithoutPause(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	refusal := w.Inject(fault{Kind: githubtest.Fail, Calls: "git", Status: 404})
	pr := w.open("src/a.go")
	pr.WaitCheck("in_progress", "the remote refused access")
	// Each try asks twice, the second time with a new token.
	if tries := refusal.Hits() / 2; tries > 8 {
		t.Errorf("%d tries", tries)
	}
	refusal.Lift()
	w.Installation("acme").AcceptPermissions()
	pr.WaitCheck("success")
}

func TestARepositoryIsFollowedThroughARenameAndATransfer(t *testing.T) {
	t.Parallel()
	for name, deliveries := range map[string]githubtest.DeliveryFaults{"told": {}, "untold": {Lose: 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := start(t, scoped)
			w.Installation("other")
			pr := w.open("src/a.go")
			pr.WaitComment("Accepted")
			for _, move := range []func(){
				func() { w.repo.Rename("billing") },
				func() {
					w.repo.Rename("ledger")
					w.Server.Repo("acme/billing").Push("main", commit{Files: files{"a": ""}})
				},
				func() { w.repo.Transfer("other") },
			} {
				w.Disrupt(deliveries)
				move()
				w.Disrupt(githubtest.DeliveryFaults{})
				pr.Push(commit{Files: files{"Makefile": w.repo.FullName()}})
				check := pr.WaitCheck("failure", "out of scope")
				if name := w.Run(check).Input.Repository; name != w.repo.FullName() {
					t.Errorf("the run names %s, want %s", name, w.repo.FullName())
				}
				if pr.WaitComment(check.DetailsURL); len(pr.Comments()) != 1 {
					t.Errorf("comments: %+v", pr.Comments())
				}
			}
			w.repo.Delete()
			w.recovers()
		})
	}
}

func TestADeletedOrCorruptMirrorIsRebuiltAndNoTokenIsOnDisk(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	mirrors := filepath.Join(w.Config.DataDir, "mirrors")
	eachFile := func(folder string, visit func(path string, content []byte)) {
		must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := os.ReadFile(path)
			visit(path, content)
			return err
		}))
	}
	overwrite := func(suffix string) func() {
		return func() {
			eachFile(mirrors, func(path string, content []byte) {
				if strings.HasSuffix(path, suffix) {
					must(t, os.Remove(path), os.WriteFile(path, append(content[:len(content)/2], "rubbish"...), 0o600))
				}
			})
		}
	}
	for name, damage := range map[string]func(){"deleted": func() { must(t, os.RemoveAll(mirrors)) }, "packs": overwrite(".pack"), "all": overwrite("")} {
		w.Settle()
		damage()
		pr := w.open("src/" + name)
		pr.WaitComment("Accepted")
		w.onlyShowed(pr, "success")
	}
	w.Stop()
	eachFile(w.Config.DataDir, func(path string, content []byte) { holdsNoToken(t, w.Server, path, string(content)) })
}

func TestAMirrorThatCannotBeMadeIsNamedOnTheCheck(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	mirrors := filepath.Join(w.Config.DataDir, "mirrors")
	must(t, os.RemoveAll(mirrors), os.WriteFile(mirrors, nil, 0o600))
	pr := w.open("src/a.go")
	check := pr.WaitCheck("in_progress", "not a directory")
	must(t, os.Remove(mirrors))
	check.Rerun(maintainer)
	pr.WaitCheck("success")
}
