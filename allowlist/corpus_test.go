package allowlist_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"exitcheck/allowlist"
)

func TestCorpus(t *testing.T) {
	checkCorpus(t, "../../shared/corpus/manifests")
	checkCorpus(t, "../../shared/corpus/next/manifests")
}

func checkCorpus(t *testing.T, folder string) {
	data, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err != nil && os.Getenv("EXITCHECK_TEST_ALL") != "1" {
		t.Skip("the corpus of real manifests is not beside the checkout")
	} else if err != nil {
		t.Fatal(err)
	}
	var expected map[string]struct {
		Ecosystem string
		Count     int
		Some      []string
	}
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				t.Fatal(err)
			}
			dependencies, err := allowlist.Read(name, data)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, d := range dependencies {
				got = append(got, d.Name+"@"+d.Version)
				if d.Ecosystem != strings.Replace(want.Ecosystem, "rubygems", "gem", 1) || strings.Contains(d.Version, "token") {
					t.Errorf("got %+v", d)
				}
			}
			if len(got) != want.Count {
				t.Errorf("got %d dependencies, want %d: %q", len(got), want.Count, got)
			}
			for _, one := range want.Some {
				if !slices.Contains(got, one) {
					t.Errorf("%s is not among %q", one, got)
				}
			}
		})
	}
}
