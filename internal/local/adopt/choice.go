package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/formats/workflow"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// choose takes the best job for each set of tests, and makes evidence of it.
func (p *plan) choose() {
	var jobs []*job
	for _, name := range slices.Sorted(maps.Keys(p.workflows)) {
		// One that only a schedule, a tag or a person starts is not the repository's CI.
		w := p.workflows[name]
		if push, ok := w.On[workflow.Push]; w.On.Has(workflow.PullRequest) || w.On.Has("pull_request_target") || ok && (len(push.Tags) == 0 || len(push.Branches) > 0) {
			jobs = append(jobs, p.jobsOf(w)...)
		}
	}
	for _, j := range jobs {
		p.examine(j)
	}
	ranks := map[*job]int{}
	for _, j := range jobs {
		j.obstacle = cmp.Or(j.obstacle, p.obstacleTo(j, jobs))
		ranks[j] = p.rank(j)
	}
	slices.SortStableFunc(jobs, func(a, b *job) int { return ranks[b] - ranks[a] })

	var taken, refused []testRun
	for _, j := range jobs {
		if slices.ContainsFunc(p.suites, func(t *suite) bool { return t.in == j.in && t.id == j.id }) {
			continue // another workflow calls it too
		}
		p.examine(j) // its file may have been edited
		// Special tests neither add to the ordinary ones, nor stand in for those that have no report.
		adds := slices.ContainsFunc(j.runs(), func(r testRun) bool {
			special := j.isSpecial() || notProduct.MatchString(r.folder+"/")
			return !p.among(r, taken) && (!special || !slices.ContainsFunc(slices.Concat(taken, refused), func(o testRun) bool { return o.sources == r.sources }))
		})
		if !adds && len(j.reports()) == 0 {
			continue
		}
		if err := p.take(j); err == nil {
			taken = append(taken, j.runs()...)
		} else if adds && slices.ContainsFunc(j.runs(), func(r testRun) bool { return !p.among(r, refused) }) {
			refused = append(refused, j.runs()...)
			p.refusals = append(p.refusals, fmt.Sprintf("No report comes from %s: %s.", j, err))
		}
	}
	// A workflow of init's own would run these tests a second time.
	if other := p.named(otherCI...); len(other) > 0 && len(p.suites)+len(p.refusals) == 0 {
		p.refusals = append(p.refusals, fmt.Sprintf("No report comes from %s, where the tests may run: evidence must come from GitHub Actions.", text.ListUpTo(other, maxNamed)))
	}
	for _, loosely := range []bool{false, true} {
		for _, j := range jobs {
			command := j.unknownTests(loosely)
			if command != "" && len(j.runs())+len(j.reports()) == 0 && (len(p.suites)+len(p.refusals) == 0 || !loosely && j.obstacle == nil) {
				p.refusals = append(p.refusals, fmt.Sprintf("No report comes from %s: it may run tests with %s, and init cannot tell how to add one.", j, text.Excerpt(command, maxCommand)))
			}
		}
	}
}

var otherCI = []string{"azure-pipelines*.yml", "Jenkinsfile", ".gitlab-ci.yml"}

// obstacleTo says why a job can give no evidence, however it is edited.
func (p *plan) obstacleTo(j *job, all []*job) error {
	w := j.caller
	head, ok := w.On[workflow.PullRequest]
	onPush := slices.IndexFunc(all, func(o *job) bool {
		return o.caller.RunsOn(workflow.Push, p.branch) && o.baseline && slices.ContainsFunc(j.runs(), func(r testRun) bool { return p.among(r, o.runs()) })
	})
	switch legs, _ := w.Jobs[j.callerID].Legs(); {
	case !w.RunsOn(workflow.PullRequest, p.branch) && !w.RunsOn(workflow.Push, "any/branch"):
		return fmt.Errorf(`it does not run for pull requests into %s; add "pull_request" to the "on" of %s`, text.Name(p.branch), text.Name(w.name))
	case ok && len(head.Types) > 0 && !head.Types.Match("synchronize"):
		return errors.New(`it does not run for every head of a pull request; add "opened" and "synchronize" to its "types"`)
	case !w.On.Has(workflow.Push) && onPush >= 0:
		return fmt.Errorf("the baseline must come from the same workflow, and %s runs these tests for pushes; have one of the two run for both events", text.Name(all[onPush].caller.name))
	case w.On.Has(workflow.Push) && !w.RunsOn(workflow.Push, p.branch) && !w.RunsOn(workflow.MergeGroup, p.branch), !j.baseline:
		return fmt.Errorf("it does not run for pushes to %s, so there would be no baseline", text.Name(p.branch))
	case len(legs) != 1 || legs[0] == nil || slices.ContainsFunc(all, func(o *job) bool { return o != j && o.caller == w && o.in == j.in && o.id == j.id }):
		return fmt.Errorf("%s calls it several times, and each call would upload under the same name", text.Name(w.name))
	case j.doubt != "" && len(j.runs()) > 0 && (j.isSpecial() || p.share(j.runs()) < nearlyAll):
		return fmt.Errorf("it runs a part of the tests only if %s, so most pull requests would lack the evidence", text.Excerpt(j.doubt, maxCommand))
	}
	return nil
}

// rank orders jobs by how well they serve. Each point outweighs all that come after it.
func (p *plan) rank(j *job) (rank int) {
	reports := j.reports()
	for _, good := range []bool{
		j.obstacle == nil,
		!j.isSpecial(),
		len(reports) > 0 && reports[0].Files[0] == anyReport,
		len(reports) > 0,
		j.caller.RunsOn(workflow.PullRequest, p.branch),
		j.caller.RunsOn(workflow.Push, p.branch),
		p.share(j.runs()) >= nearlyAll,
		p.share(j.runs()) >= most,
		j.doubt == "",
		slices.ContainsFunc(j.legs, func(l leg) bool { return !l.windows }),
		usualName.MatchString(j.id),
		strings.Contains(j.id, "test"),
		usualName.MatchString(j.caller.name),
		len(j.when()) == 0,
	} {
		if rank *= 2; good {
			rank++
		}
	}
	return rank
}

var (
	// filterOption chooses tests by something other than their paths, and namesNoTests takes a path that is not one of tests.
	filterOption = lazy.Regexp(`^--?(shard|project|filter|group|config|m|pl)(=|$)|` + fewTests.Compiled().String())
	fewTests     = lazy.Regexp(`^(-run|-k|-t|--grep|--test(Name|Path)Patterns?)(=|$)`)
	namesNoTests = lazy.Regexp(`^--?(c|r|f|config|root|require|import|cov|ignore|deselect|exclude|settings|file|coverpkg|\w*(dir|directory|profile|File))$`)
)

// selection returns the paths in the repository to which a run is limited, and its other filters.
func (s *Survey) selection(r testRun) (paths, filters []string) {
	for i, arg := range r.args {
		name, _, _ := strings.Cut(strings.TrimSuffix(arg, "..."), "*")
		name = path.Join(r.folder, name)
		at, _ := slices.BinarySearch(s.paths, name+"/")
		switch {
		case filterOption.MatchString(arg):
			filters = append(filters, arg)
			if !strings.Contains(arg, "=") && i+1 < len(r.args) {
				filters = append(filters, r.args[i+1])
			}
		case r.ID == "gradle" && strings.HasPrefix(arg, ":") && r.needs.MatchString(arg+" "): // the task of one project
			paths = append(paths, path.Join(r.folder, path.Dir(strings.ReplaceAll(arg, ":", "/"))[1:]))
		case strings.HasPrefix(arg, "-") || i > 0 && namesNoTests.MatchString(r.args[i-1]) || r.sources == jvm || strings.Contains(arg, ".sln"):
		case s.has(name) && r.ID == "dotnet":
			paths = append(paths, path.Dir(name))
		case s.has(name) || name == r.folder || at < len(s.paths) && strings.HasPrefix(s.paths[at], name+"/"):
			paths = append(paths, name)
		}
	}
	if len(paths) == 0 {
		paths = []string{r.folder}
	}
	return distinct(paths), filters
}

// key is the same for runs of the same tests.
func (s *Survey) key(r testRun) string { return fmt.Sprint(r.ID, fmt.Sprint(s.selection(r))) }

// among reports whether other runs hold the tests of one.
func (s *Survey) among(r testRun, others []testRun) bool {
	paths, _ := s.selection(r)
	return slices.ContainsFunc(others, func(o testRun) bool {
		wider, filters := s.selection(o)
		return o.ID == r.ID && o.folder == r.folder && (s.key(o) == s.key(r) || len(filters) == 0 && !slices.ContainsFunc(paths, func(name string) bool { return !isWithin(name, wider...) }))
	})
}

func isWithin(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		folder, _, _ = strings.Cut(folder+"/", unknown)
		return folder == "./" || strings.HasPrefix(name+"/", folder)
	})
}

// Shares of the files of tests.
const most, nearlyAll = 0.5, 0.9

// share returns how many of the files of tests in their folders the runs take in.
func (s *Survey) share(runs []testRun) float64 {
	var folders, selected, extensions []string
	for _, r := range runs {
		folders, extensions = append(folders, r.folder), append(extensions, strings.Split(r.sources, ",")...)
		if paths, _ := s.selection(r); !slices.ContainsFunc(r.args, fewTests.MatchString) {
			selected = append(selected, paths...)
		}
	}
	folders, selected, extensions = distinct(folders), distinct(selected), distinct(extensions)
	var all, taken float64
	for _, name := range s.named("*.{" + strings.Join(extensions, ",") + "}") {
		if usualTests.Match(name) && isWithin(name, folders...) {
			if all++; isWithin(name, selected...) {
				taken++
			}
		}
	}
	if all == 0 { // they have unusual names
		return float64(min(len(selected), 1))
	}
	return taken / all
}
