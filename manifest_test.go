package exitcheck_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"exitcheck"
)

// manifest has only fields that GitHub knows.
type manifest struct {
	Name, Description, URL string
	Public                 bool
	Hook                   struct {
		URL    string
		Active bool
	} `yaml:"hook_attributes"`
	Permissions map[string]string `yaml:"default_permissions"`
	Events      []string          `yaml:"default_events"`
}

func readManifest(t *testing.T) (m manifest) {
	t.Helper()
	decoder := yaml.NewDecoder(strings.NewReader(exitcheck.Manifest()))
	decoder.KnownFields(true)
	if err := decoder.Decode(&m); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestGitHubWouldTakeTheManifest(t *testing.T) {
	m := readManifest(t)
	if !strings.HasPrefix(m.URL, "https://") || m.Hook.URL != m.URL+"/webhook" || !m.Hook.Active {
		t.Errorf("url %q needs an active hook at /webhook, got %+v", m.URL, m.Hook)
	}
	// GitHub refuses an event without its permission.
	needs := map[string]string{
		"check_run": "checks", "check_suite": "checks", "issues": "issues", "merge_group": "merge_queues", "push": "contents",
		"pull_request": "pull_requests", "pull_request_review": "pull_requests", "repository": "metadata", "status": "statuses", "workflow_run": "actions",
	}
	for _, event := range m.Events {
		if m.Permissions[needs[event]] == "" {
			t.Errorf("no permission allows the event %s", event)
		}
	}
}

func TestTheAppCannotWriteCode(t *testing.T) {
	var writes []string
	for name, level := range readManifest(t).Permissions {
		if level != "read" {
			writes = append(writes, name+": "+level)
		}
	}
	slices.Sort(writes)
	if diff := cmp.Diff([]string{"checks: write", "issues: write", "pull_requests: write", "statuses: write"}, writes); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestEveryPermissionAndEventHasItsReason(t *testing.T) {
	var fields map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(exitcheck.Manifest()), &fields); err != nil {
		t.Fatal(err)
	}
	named := fields["default_events"].Content
	for pair := range slices.Chunk(fields["default_permissions"].Content, 2) {
		named = append(named, pair[0])
	}
	if len(named) == 0 {
		t.Fatal("app.yml asks for nothing")
	}
	for _, node := range named {
		if node.HeadComment == "" {
			t.Errorf("app.yml:%d: %s has no reason above it", node.Line, node.Value)
		}
	}
}
