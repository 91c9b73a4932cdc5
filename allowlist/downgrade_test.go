package allowlist_test

import (
	"fmt"
	"testing"
)

func TestDowngradesInEveryEcosystem(t *testing.T) {
	for _, c := range []struct {
		file, form, from string
		older, others    []string
	}{
		{"package.json", `{"dependencies": {"left": "%s"}}`, "4.17.21", []string{"4.17.4", "^3", "<4", "4.17.21-rc.1"}, []string{"4.18.0", "^4.17.21", "*", "latest", "<5"}},
		{"package.json", `{"dependencies": {"left": "%s"}}`, "^2.1.0", []string{"^2.0.0", "1.9.0", "0.x"}, []string{"~2.1.0", "2.1.0", ">=2.1", "^10"}},
		{"package.json", `{"dependencies": {"left": "fork/left#%s"}}`, "v2.0.0", []string{"v1.9.0"}, []string{"v2.1.0", "1234567"}},
		{"go.mod", "module m\nrequire example.org/left %s\n", "v1.10.0", []string{"v1.9.0", "v0.0.0-20240101000000-abcdefabcdef"}, []string{"v1.10.1-0.20240101000000-abcdefabcdef"}},
		{"requirements.txt", "left%s", "==2.31", []string{"==2.4", "<2.20", "~=2.4", "==2.31rc1"}, []string{"==2.31.0", ">=2.31,<3", "<3", "", "==2.31.post1"}},
		{"requirements.txt", "left%s", "<3", nil, []string{">=1,<3", "==1.0"}},
		{"pyproject.toml", "[tool.poetry.dependencies]\nleft = '%s'", "^1.4", []string{"^1.2", "1.3"}, []string{"^1.5"}},
		{"Cargo.toml", "[dependencies]\nleft = '%s'", "0.12", []string{"0.11", "=0.9.1"}, []string{"0.12.0", "1"}},
		{"pom.xml", pom("app", needs("org", "left", "%s")), "2.17.1", []string{"2.14.1", "[1,2)", "2.17.1-beta1"}, []string{"2.17.1.Final", "2.20", ""}},
		{"Gemfile", "gem 'left', '%s'", "~> 7.1", []string{"~> 6.1", "7.0.8"}, []string{">= 7.1", "~> 7.1.2"}},
	} {
		for want, list := range [][]string{c.others, c.older} {
			for _, to := range list {
				changes := changesOf(t, files{c.file: fmt.Sprintf(c.form, c.from)}, files{c.file: fmt.Sprintf(c.form, to)})
				if got := listOf(t, "").Judge(changes, false); len(got) != want || want == 1 && !got[0].Unjudged {
					t.Errorf("%s from %q to %q: got %+v", c.file, c.from, to, got)
				}
			}
		}
	}
}

func TestDowngradesAmongSeveralFilesAndVersions(t *testing.T) {
	lock := func(versions ...string) files {
		var entries []string
		for i, version := range versions {
			entries = append(entries, swap(installed("left", version, ""), `"node_modules/`, fmt.Sprintf(`"p%d/node_modules/`, i)))
		}
		return files{"package-lock.json": packageLock(entries...)}
	}
	asks := func(spec, more string) files {
		return files{"package.json": `{"dependencies": {"left": "` + spec + `"}` + more + `}`}
	}
	locked := with(lock("1.5.0"), asks("^1.2.0", ""))
	tell(t, []story{
		{name: "only in the lock", base: locked, edit: lock("1.3.0"), allow: "npm left", want: says("? package-lock.json:2 left is downgraded from `1.5.0` to `1.3.0`")},
		{name: "a wider range with the same lock", base: locked, edit: asks("^1.0.0", "")},
		{name: "two versions rise", base: lock("1.0.0", "2.0.0"), edit: lock("1.1.0", "2.1.0")},
		{name: "one rises and one falls", base: lock("1.0.0", "2.5.0"), edit: lock("1.1.0", "2.0.0"), want: says("? package-lock.json:3 left is downgraded from `2.5.0` to `2.0.0`")},
		{name: "one rises and one goes", base: lock("1.0.0", "2.0.0"), edit: lock("1.1.0")},
		{name: "an older one joins", base: lock("2.0.0"), edit: lock("2.1.0", "1.0.0")},
		{name: "by an override", base: locked, edit: asks("^1.2.0", `, "overrides": {"left": "1.3.0"}`), want: says("? package.json:1 left is downgraded from `1.5.0`")},
		{name: "an override that raises", base: locked, edit: asks("^1.2.0", `, "overrides": {"left": "1.6.0"}`)},
		{name: "by a constraint", base: files{"requirements.txt": "left>=2"}, edit: files{"constraints.txt": "left<2"}, want: says("? constraints.txt:1")},
		{name: "a loose constraint", base: files{"requirements.txt": "left>=2"}, edit: files{"constraints.txt": "left>=1"}},
		{name: "while it moves", base: files{"requirements.txt": "left==2"}, edit: files{"requirements.txt": gone, "app/requirements.txt": "left==1"}, want: says("? app/requirements.txt:1")},
	})
}
