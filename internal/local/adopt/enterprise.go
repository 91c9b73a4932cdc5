package adopt

import (
	"context"
	"slices"
	"strings"

	"exitcheck/formats/workflow"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

var (
	// notEnterprise matches GitHub's cloud, other forges, and the usual aliases of an SSH configuration, such as "work" and "github.com-work".
	notEnterprise = lazy.Regexp(`^[^.]*$|(^|\.)(github\.com|ghe\.com|gitlab\.com|bitbucket\.org|codeberg\.org)($|[-_.])|^127\.`)
	// cloudUpload matches a version of the action that does not run on Enterprise Server, by its tag or by the comment on its commit.
	cloudUpload = lazy.Regexp(`actions/upload-artifact@(\w{40} +# *)?v([4-9]|\d\d)`)
	// ownRunner matches a job's runner, if that is written on one line and with no expression.
	ownRunner = lazy.Regexp(`(?m)^ +runs-on: +([\w.-]+|\[[\w., -]+\])[ \r]*$`)
	notLinux  = lazy.Regexp(`(?i)win|mac`)
)

// A dialect rewrites the steps and jobs that init adds, so that they run on the repository's GitHub.
type dialect []string // pairs of old and new text

func (d dialect) of(added string) string { return strings.NewReplacer(d...).Replace(added) }

// chooseDialect goes by the flag, or else by the host of the remote named origin.
func (s *Survey) chooseDialect(ctx context.Context) {
	var workflows string
	for _, name := range s.paths {
		if _, ok := workflow.FileName(name); ok {
			workflows += s.text(name, maxSettings) + "\n"
		}
	}
	if host := s.repo.OriginHost(ctx); s.EnterpriseServer != nil {
		if !*s.EnterpriseServer {
			return
		}
	} else if notEnterprise.MatchString(host) || cloudUpload.MatchString(workflows) {
		return
	} else {
		s.note("The origin is on %s, so the workflow is written for GitHub Enterprise Server. If that is wrong, pass --no-enterprise-server.", text.Name(host))
	}

	// Enterprise Server has no runners of GitHub's, and has its actions as they were when it was released.
	runner := "[self-hosted, linux]"
	for _, match := range slices.Backward(ownRunner.FindAllStringSubmatch(workflows, -1)) {
		if !notLinux.MatchString(match[1]) {
			runner = match[1]
		}
	}
	s.dialect = dialect{
		"runs-on: ubuntu-latest", "runs-on: " + runner,
		"actions/upload-artifact@v7", "actions/upload-artifact@v3-node20", "actions/checkout@v7", "actions/checkout@v4",
		"actions/setup-go@v7", "actions/setup-go@v5", "actions/setup-node@v7", "actions/setup-node@v4", "actions/setup-python@v7", "actions/setup-python@v5",
		"actions/setup-dotnet@v5", "actions/setup-dotnet@v4", "actions/setup-java@v5", "actions/setup-java@v4",
	}
}
