// Package doctor measures the distance between what is declared, in app.yml and
// the contract, and what GitHub enforces.
//
//	report, err := doctor.Examine(ctx, doctor.Request{App: app, Target: "acme/payments"})
//
// The rules:
//
//   - It only reads, with no permission beyond app.yml. It needs no server, and
//     shares no file with one: its mirrors are its own, and temporary.
//   - Contracts and reports are read by the code that judges pull requests.
//   - What could not be looked at is [Unknown], never [OK].
//   - Every line that is not [OK] says how to mend it.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"exitcheck/internal/evidence"
	"exitcheck/internal/git"
	"exitcheck/internal/github"
)

// atOnce is how many repositories are examined at a time.
const atOnce = 4

// A Request says what to examine.
type Request struct {
	App       *github.App
	Target    string // owner/name, an owner, or nothing for every installation
	PublicURL string // the server's, if known
}

type examination struct {
	Request
	slug    string
	wanted  github.Grant
	mirrors *git.Mirrors
	library *evidence.Library
}

var targetSyntax = regexp.MustCompile(`^([\w-]+)(?:/([\w.-]+))?$`)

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

	scratch, err := os.MkdirTemp("", "exitcheck-doctor-")
	if err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(scratch)
	e := &examination{Request: request, slug: registration.Slug}
	if err := e.prepare(scratch); err != nil {
		return Report{}, err
	}

	app := &sheet{of: "app"}
	compareGrant(app, e.wanted, registration.Grant, "Change it in the App's settings, under Permissions & events.")
	e.webhook(ctx, app.about("webhook"))
	e.deliveries(ctx, app.about("deliveries"))
	if len(installations) == 0 {
		app.about("installation").problem("the App "+code(e.slug)+" is not installed on "+code(cmp.Or(owner, "any account")), "Install it from the App's settings, under Install App.")
	}
	report := Report{Lines: app.lines}
	for _, installation := range installations {
		report.Lines = append(report.Lines, e.installation(ctx, installation, name)...)
	}
	return report, ctx.Err()
}

func (e *examination) prepare(scratch string) (err error) {
	if e.wanted, err = manifestGrant(); err != nil {
		return err
	}
	const budget = 1 // so that each mirror goes as soon as it is closed
	if e.mirrors, err = git.NewMirrors(filepath.Join(scratch, "mirrors"), budget); err != nil {
		return err
	}
	e.library, err = evidence.NewLibrary(nil, filepath.Join(scratch, "artifacts"))
	return err
}

// installation examines an installation, and the named repository or else all that it covers.
func (e *examination) installation(ctx context.Context, info github.InstallationInfo, name string) []Line {
	s, client := &sheet{of: info.Account}, e.App.Installation(info.ID)
	say := s.about("installation")
	terms, err := e.App.Terms(ctx, info.ID)
	switch {
	case err != nil:
		say.failed("the installation", err)
		return s.lines
	case info.Suspended:
		say.problem("the installation is suspended, so nothing is judged", "Unsuspend it at "+code(terms.URL))
		return s.lines
	}
	compareGrant(s, e.wantedOf(terms), terms.Grant, "Once the App's settings agree with app.yml, an owner must accept the change at "+code(terms.URL))

	repositories, err := client.Repositories(ctx)
	if err != nil {
		say.failed("its repositories", err)
		return s.lines
	}
	covered := len(repositories)
	repositories = slices.DeleteFunc(repositories, func(r github.Repository) bool { return name != "" && !strings.EqualFold(r.Name, name) })
	slices.SortFunc(repositories, func(a, b github.Repository) int { return byName(a.Name, b.Name) })
	if len(repositories) == 0 {
		say.problem("the installation does not cover "+code(cmp.Or(name, "any repository")), "Check the name, or add the repository at "+code(terms.URL))
		return s.lines
	}
	say.ok(fmt.Sprintf("repositories that it covers: %d", covered))
	organisation := readOrganisation(ctx, s.about("contract"), client, info.Account, terms)

	found := make([][]Line, len(repositories))
	var work errgroup.Group
	work.SetLimit(atOnce)
	for i, r := range repositories {
		work.Go(func() error {
			at := &site{examination: e, sheet: sheet{of: r.Owner + "/" + r.Name}, Repository: r, client: client, api: client.Repo(r.Owner, r.Name)}
			at.examine(ctx, organisation)
			found[i] = at.lines
			return nil
		})
	}
	_ = work.Wait() // a fault is a line
	return append(s.lines, slices.Concat(found...)...)
}

func byName(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }
