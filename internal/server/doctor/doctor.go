// Package doctor checks that GitHub enforces what app.yml and the contract declare.
//
//	report, err := doctor.Examine(ctx, doctor.Request{App: app, Target: "acme/payments"})
//
// The rules:
//
//   - It only reads, with no permission beyond app.yml. It needs no server. Unless
//     one lends it mirrors, it shares no file with one: its own are temporary.
//   - Contracts and reports are read by the code that judges pull requests.
//   - It knows no kind of condition. Each describes itself, in a [checks.Description].
//   - What could not be checked is [Unknown], never [OK].
//   - Every line that is not [OK] says how to fix it.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/sources"
	"exitcheck/text/lazy"
)

// maxParallel is how many repositories are examined at a time.
const maxParallel = 4

// A Request says what to examine.
type Request struct {
	App       *github.App
	Target    string // owner/name, an owner, or nothing for every installation
	PublicURL string // the server's, if known

	RepositoryID int64 // if set, another repository that has taken the name is not examined
	GuardedOnly  bool  // saves the two calls for each branch that is not guarded

	// A server lends these, both or neither.
	Mirrors *git.Mirrors
	Reports *sources.Cache
}

// A doctor holds what the checks of all repositories share.
type doctor struct {
	Request
	slug   string
	wanted github.Grant

	sawOrganisationLayer bool
}

var targetSyntax = lazy.Regexp(`^([\w-]+)(?:/([\w.-]+))?$`)

// Examine looks at the App, and at the installations and repositories asked for.
// An error means that it could not begin, or was interrupted.
func Examine(ctx context.Context, request Request) (Report, error) {
	var owner, name string
	if match := targetSyntax.FindStringSubmatch(request.Target); match != nil {
		owner, name = match[1], match[2]
	} else if request.Target != "" {
		return Report{}, errors.New("name a repository as OWNER/NAME, or an installation by its OWNER, or nothing for all")
	}
	registration, err := request.App.Registration(ctx)
	if err != nil {
		return Report{}, fmt.Errorf("cannot sign in as the App: %w", err)
	}
	installations, err := request.App.Installations(ctx)
	if err != nil {
		return Report{}, fmt.Errorf("cannot list the App's installations: %w", err)
	}
	installations = slices.DeleteFunc(installations, func(i github.InstallationInfo) bool { return owner != "" && !strings.EqualFold(i.Account, owner) })
	slices.SortFunc(installations, func(a, b github.InstallationInfo) int { return byName(a.Account, b.Account) })

	d := &doctor{Request: request, slug: registration.Slug}
	if d.wanted, err = manifestPermissions(); err != nil {
		return Report{}, err
	}
	if d.Mirrors == nil {
		tempDir, err := os.MkdirTemp("", "exitcheck-doctor-")
		if err != nil {
			return Report{}, err
		}
		defer os.RemoveAll(tempDir)
		if err := d.workIn(tempDir); err != nil {
			return Report{}, err
		}
	}

	app := &section{subject: "app"}
	checkPermissions(app, d.wanted, registration.Grant, "Change it in the App's settings, under Permissions & events.")
	d.checkWebhook(ctx, app.about("webhook"))
	d.checkDeliveries(ctx, app.about("deliveries"))
	if len(installations) == 0 {
		app.about("installation").problem("the App %s is not installed on %s", d.slug, cmp.Or(owner, "any account")).fix("Install it from the App's settings, under Install App.")
	}
	report := Report{Lines: app.lines()}
	for _, installation := range installations {
		report.Lines = append(report.Lines, d.checkInstallation(ctx, installation, name)...)
	}
	report.OrganisationLayer = d.sawOrganisationLayer
	return report, ctx.Err()
}

func (d *doctor) workIn(tempDir string) (err error) {
	const budget = 1 // so that each mirror goes as soon as it is closed
	if d.Mirrors, err = git.NewMirrors(filepath.Join(tempDir, "mirrors"), budget); err != nil {
		return err
	}
	d.Reports, err = sources.NewCache(nil, filepath.Join(tempDir, "artifacts"))
	return err
}

// checkInstallation checks an installation, and the named repository or else all that it covers.
func (d *doctor) checkInstallation(ctx context.Context, info github.InstallationInfo, name string) []Line {
	s, client := &section{subject: info.Account}, d.App.Installation(info.ID)
	say := s.about("installation")
	settings, err := d.App.InstallationSettings(ctx, info.ID)
	switch {
	case err != nil:
		say.unreadable(err, "the installation")
		return s.lines()
	case info.Suspended:
		say.problem("the installation is suspended, so nothing is judged").fix("Unsuspend it at %s", settings.URL)
		return s.lines()
	}
	checkPermissions(s, d.wantedOf(settings), settings.Grant, sentence("Once the App's settings agree with app.yml, an owner must accept the change at %s", settings.URL))

	repositories, err := client.Repositories(ctx)
	if err != nil {
		say.unreadable(err, "its repositories")
		return s.lines()
	}
	covered := len(repositories)
	repositories = slices.DeleteFunc(repositories, func(r github.Repository) bool {
		return name != "" && !strings.EqualFold(r.Name, name) || d.RepositoryID != 0 && r.ID != d.RepositoryID
	})
	slices.SortFunc(repositories, func(a, b github.Repository) int { return byName(a.Name, b.Name) })
	if len(repositories) == 0 {
		say.problem("the installation does not cover %s", cmp.Or(name, "any repository")).fix("Check the name, or add the repository at %s", settings.URL)
		return s.lines()
	}
	say.ok("repositories that it covers: %d", covered)
	organisation := readOrganisation(ctx, s.about("contract"), client, info.Account, settings)
	d.sawOrganisationLayer = d.sawOrganisationLayer || organisation != nil

	found := make([][]Line, len(repositories))
	var work errgroup.Group
	work.SetLimit(maxParallel)
	for i, r := range repositories {
		work.Go(func() error {
			repo := &repository{doctor: d, section: section{subject: r.Owner + "/" + r.Name}, Repository: r, installation: client, api: client.Repo(r.Owner, r.Name)}
			repo.writesCode = settings.Permissions["contents"] == "write"
			repo.check(ctx, organisation)
			found[i] = repo.lines()
			return nil
		})
	}
	_ = work.Wait() // errors are reported as lines
	return append(s.lines(), slices.Concat(found...)...)
}

func byName(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }
