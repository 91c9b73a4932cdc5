package githubtest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-github/v66/github"
)

func status(d Delivery) int { return d.Status }

// tags causes one delivery for each name, and no more.
func (w *world) tags(names string) {
	for name := range strings.SplitSeq(names, "") {
		w.repo.Tag(name, "main")
	}
}

func (w *world) tagsHeard() string {
	return strings.Join(each(w.Deliveries(), func(d Delivery) string {
		return strings.TrimPrefix(decoded[*github.PushEvent](d.Body).GetRef(), "refs/tags/")
	}), "")
}

func TestTheSignatureMatchesGitHubsExample(t *testing.T) {
	equal(t, sign(sha256.New, "It's a Secret to Everybody", []byte("Hello, World!")),
		"757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")
}

func TestDeliveriesGoAstray(t *testing.T) {
	w := newWorld(t)
	w.listen()
	for _, step := range []struct {
		faults DeliveryFaults
		tags   string
	}{{DeliveryFaults{Lose: 1}, "a"}, {DeliveryFaults{Drop: 1}, "b"}, {DeliveryFaults{Double: 1}, "c"}, {DeliveryFaults{Delay: 1}, "d"}, {tags: "e"}} {
		w.Disrupt(step.faults)
		w.tags(step.tags)
	}
	w.Hold()
	w.tags("fg")
	equal(t, w.tagsHeard(), "bcced")
	equal(t, each(w.Deliveries(), status), []int{0, 200, 200, 200, 200})
	w.Release()
	equal(t, w.tagsHeard(), "bccedfg")

	w.Hold()
	w.tags("12345678")
	w.Shuffle()
	shuffled := []byte(strings.TrimPrefix(w.tagsHeard(), "bccedfg"))
	equal(t, slices.IsSorted(shuffled), false)
	slices.Sort(shuffled)
	equal(t, string(shuffled), "12345678")
}

func TestFailedDeliveriesCanBeAskedForAgain(t *testing.T) {
	w := newWorld(t, Options{PageSize: 2})
	up, secret := w.listen(), w.WebhookSecret()
	w.DeliverTo(up.URL, w.hangUp().URL)
	w.tags("ab")
	w.SetWebhookSecret("rotated")
	w.tags("c")

	var listed []*github.HookDelivery
	for options := (&github.ListCursorOptions{}); len(listed) == 0 || options.Cursor != ""; {
		page, response, err := w.asApp.Apps.ListHookDeliveries(t.Context(), options)
		must(err)
		listed, options.Cursor = append(listed, page...), response.Cursor
	}
	equal(t, each(listed, (*github.HookDelivery).GetStatusCode), []int{401, 502, 200})

	w.DeliverTo(up.URL)
	w.SetWebhookSecret(secret)
	_, response, _ := w.asApp.Apps.RedeliverHookDelivery(t.Context(), listed[0].GetID())
	equal(t, response.StatusCode, 202)
	w.Wait("the redelivery", func() bool { return len(w.Deliveries()) == 4 })
	again := w.Deliveries()[3]
	equal(t, fmt.Sprint(again.GUID, again.Redelivery, again.Status), fmt.Sprint(listed[0].GetGUID(), true, 200))
}

func TestTheAppHearsOnlyWhatItMay(t *testing.T) {
	w := newWorld(t, Options{Manifest: "default_events: [push]"})
	w.listen()
	w.open("a")
	w.Repo("rival/secrets").Push("main", Commit{})
	w.installation.Suspend()
	w.tags("a")
	equal(t, each(w.Deliveries(), Delivery.kind), []string{"push", "installation.suspend"})
}

// everyEvent causes each delivery of which there is a real example.
func (w *world) everyEvent() {
	w.listen()
	w.repo.Grant("write", "maintainer")
	pr := w.repo.Open(Proposal{Body: "Text", Labels: []string{"ai"}, Files: Files{"a": ""}})
	pr.Unlabel("ai")
	w.repo.OpenIssue("maintainer", "Task", "Text").SetBody("maintainer", "More").Label("maintainer", "ai").Assign("maintainer", "agent[bot]")
	w.repo.PostStatus(pr.Head(), "jenkins", "build", "success")
	pr.SetDraft(true)
	pr.SetDraft(false)
	pr.Push(Commit{})
	pr.Close()
	pr.Reopen()
	pr.Run("ci.yml").Complete("success")
	w.try("POST", repoPath+"/pulls/1/requested_reviewers", `{"reviewers": ["maintainer"]}`)
	w.Wait("the review request", func() bool { return len(w.heard("pull_request.review_requested")) > 0 })
	pr.Approve("maintainer", "").Dismiss("maintainer")
	w.repo.PostCheck(pr.Head(), "linter", "lint", "success")
	w.postCheck(pr.Head(), `"conclusion": "failure", "actions": [{"label": "Approve", "description": "d", "identifier": "approve"}]`)
	pr.Check().Rerun("maintainer")
	pr.Check().RerunAll("maintainer")
	pr.Check().Press("approve", "maintainer")
	pr.Enqueue(Squash).Merge()
	w.repo.Rename("billing")
	w.User("person")
	personal := w.Repo("person/tool")
	personal.Transfer(owner)
	w.installation.Drop(personal)
	w.installation.Suspend()
	w.installation.Unsuspend()
	w.installation.AcceptPermissions()
	w.installation.Remove()
	w.Install(owner)
}

// shape records the JSON type at each path of a value.
func shape(into map[string]reflect.Kind, path string, value any) {
	into[path] = reflect.ValueOf(value).Kind()
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			shape(into, path+"."+key, field)
		}
	case []any:
		for _, item := range value {
			shape(into, path+"[]", item)
		}
	}
}

// The examples are of several ages, so fields of ours that they lack pass.
func TestPayloadsHaveEveryFieldOfRealOnes(t *testing.T) {
	examples := ok(filepath.Glob(filepath.Join(needShared(t), "webhooks", "*.json")))
	w := newWorld(t)
	w.everyEvent()
	compared := 0
	for _, example := range examples {
		sample := decoded[map[string]any](ok(os.ReadFile(example)))
		event, _, _ := strings.Cut(filepath.Base(example), ".")
		if !slices.Contains(w.manifest.Events, event) && !strings.HasPrefix(event, "installation") {
			continue
		}
		action, _ := sample["action"].(string)
		if event == "issues" && !slices.Contains([]string{"opened", "edited", "labeled", "assigned"}, action) {
			continue // no story can cause it
		}
		heard := filter(w.Deliveries(), func(d Delivery) bool { return d.Event == event && d.Action == action })
		if len(heard) == 0 {
			t.Fatalf("no delivery is like %s", filepath.Base(example))
		}
		want, have := map[string]reflect.Kind{}, map[string]reflect.Kind{}
		shape(want, "", sample)
		shape(have, "", decoded[any](heard[0].Body))
		for path, kind := range want {
			if problem := mismatch(path, kind, have); problem != "" {
				t.Errorf("%s: %s %s", filepath.Base(example), path, problem)
			}
		}
		compared++
	}
	equal(t, compared > 30, true)
}

func mismatch(path string, want reflect.Kind, have map[string]reflect.Kind) string {
	kind, present := have[path]
	parent := path[:max(0, strings.LastIndex(path, "."))]
	switch {
	case strings.HasSuffix(parent, ".permissions"), strings.HasSuffix(path, "[]") && !present, have[parent] != reflect.Map:
		return "" // another App's, in an empty list, or beneath a null
	case !present:
		return "is missing"
	case strings.HasPrefix(path, ".installation.") && strings.HasSuffix(path, "_at"):
		return "" // the examples themselves have both numbers and strings here
	case kind != want && kind != reflect.Invalid && want != reflect.Invalid:
		return fmt.Sprintf("is a %s, not a %s", kind, want)
	}
	return ""
}
