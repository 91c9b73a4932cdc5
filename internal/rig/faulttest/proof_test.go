package faulttest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/storetest"
	"exitcheck/internal/server/store"
)

var (
	pulls = flag.Int("pulls", len(plots), "how many pull requests the proof drives")
	seed  = flag.Uint64("seed", 1, "of the proof's stories and faults")
)

const (
	pullsPerRepository = 50
	mostAtOnce         = 100 // stories that have begun, and are not yet right
	stepsPerKill       = 12  // on average
)

// The seed fixes the stories and the draws. Where they meet the server's work is up to the machine, so no two runs are alike.
func TestEveryPullRequestReachesItsVerdict(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, databaseURL string) {
		sweep := time.Duration(3+*pulls/30) * time.Second
		p := &proof{random: rand.New(rand.NewPCG(*seed, 0))}
		p.cluster = newCluster(t, databaseURL, githubtest.Options{Seed: *seed, RateLimit: 1 << 30}, "--sweep-interval", sweep.String())
		began := time.Now()
		p.setStage()
		p.play()
		p.calm()

		db, err := store.Open(t.Context(), databaseURL, p.replicas[0].dataDir)
		must(t, err)
		defer db.Close()
		until(t, "the work to end", func() bool { return isAtRest(t, db) })
		p.verify()
		checkpoints := chainHolds(t, db)
		for _, r := range p.replicas {
			if r.terminate(); r.wait() != 0 {
				t.Error("SIGTERM gave an exit status other than 0")
			}
		}
		struck := 0
		for _, f := range p.faults {
			struck += f.Hits()
		}
		if p.kills == 0 || struck == 0 {
			t.Error("nothing went wrong, so nothing is proved")
		}
		t.Logf("seed %d: %d pull requests in %.0f s, through %d kills and %d faults in %d calls; %d deliveries, %d run artifacts verified, %d records in the chains",
			*seed, len(p.stories), time.Since(began).Seconds(), p.kills, struck, len(p.Calls()), len(p.Deliveries()), len(p.verified), len(checkpoints))
	})
}

type proof struct {
	*cluster
	random   *rand.Rand
	stories  []*story
	faults   []*githubtest.Injected
	kills    int
	reader   http.Header
	verified map[string]string // the digests of run artifacts, by link
}

func (p *proof) setStage() {
	var repos []*githubtest.Repo
	owners := []string{"acme", "globex"}
	for i := range max(len(owners), *pulls/pullsPerRepository) {
		repos = append(repos, p.repo(fmt.Sprintf("%s/shop-%d", owners[i%len(owners)], i), tested))
		prepare(repos[i])
	}
	for _, owner := range owners {
		p.Install(owner)
	}
	for n := range *pulls {
		p.stories = append(p.stories, newStory(n, repos[p.random.IntN(len(repos))], p.random))
	}

	p.Disrupt(githubtest.DeliveryFaults{Lose: 0.05, Drop: 0.1, Double: 0.1, Delay: 0.15})
	for _, f := range []fault{
		{Kind: githubtest.LostReply, Rate: 0.04},
		{Kind: githubtest.LateWrite, Rate: 0.04, For: time.Second},
		{Kind: githubtest.Fail, Rate: 0.02},
		{Kind: githubtest.CutOff, Rate: 0.01},
		{Kind: githubtest.Hang, Rate: 0.01, For: time.Second},
		{Kind: githubtest.PrimaryLimit, Rate: 0.001, Status: http.StatusForbidden},
		{Kind: githubtest.PrimaryLimit, Rate: 0.001, Status: http.StatusTooManyRequests},
		{Kind: githubtest.SecondaryLimit, Rate: 0.001, Status: http.StatusForbidden},
		{Kind: githubtest.SecondaryLimit, Rate: 0.001, Status: http.StatusTooManyRequests},
	} {
		p.faults = append(p.faults, p.Inject(f))
	}
}

// play interleaves the stories, with mishaps between their steps, until each has been told.
func (p *proof) play() {
	unbegun, active := p.stories, []*story(nil)
	for steps := 1; ; steps++ {
		var ready []*story
		find := func() bool {
			active = slices.DeleteFunc(active, func(s *story) bool { return len(s.steps) == 0 && s.amiss() == "" })
			room := min(mostAtOnce-len(active), len(unbegun))
			active, unbegun = append(active, unbegun[:room]...), unbegun[room:]
			ready = slices.DeleteFunc(slices.Clone(active), func(s *story) bool { return len(s.steps) == 0 || !s.isReady() })
			return len(ready) > 0 || !slices.ContainsFunc(active, func(s *story) bool { return len(s.steps) > 0 }) && len(unbegun) == 0
		}
		if !find() {
			p.revive()
			p.await(find)
		}
		if len(ready) == 0 {
			return
		}
		s := ready[p.random.IntN(len(ready))]
		next := s.steps[0]
		s.steps = s.steps[1:]
		next.do()
		// The last stories are left in peace, or a short run would wait out one lease after another.
		if len(unbegun) > 0 || len(ready) > len(plots)/2 {
			p.mishap(steps)
		}
	}
}

// await waits for as long as stories keep coming right, and otherwise says which are stuck.
func (p *proof) await(done func() bool) {
	p.t.Helper()
	ticks, left, progress := time.Tick(200*time.Millisecond), 0, time.Now()
	for ; !done(); <-ticks {
		p.rerunBlamed()
		amiss := p.amiss()
		if len(amiss) != left {
			left, progress = len(amiss), time.Now()
		} else if time.Since(progress) > 2*patience {
			p.t.Fatalf("these are stuck:\n%s", strings.Join(amiss, "\n"))
		}
	}
}

// rerunBlamed does as the check says. Kills that come this fast can meet one commit twice, and look like its doing.
func (p *proof) rerunBlamed() {
	for _, s := range p.stories {
		if s.pr == nil {
			continue
		}
		if check := s.pr.Check(); strings.Contains(check.Title, "crashed") {
			check.Rerun(maintainer)
		}
	}
}

func (p *proof) amiss() (all []string) {
	for _, s := range p.stories {
		if s.pr != nil && s.amiss() != "" {
			all = append(all, s.amiss())
		}
	}
	return all
}

func (p *proof) mishap(step int) {
	victim := p.replicas[p.random.IntN(len(p.replicas))]
	switch draw := p.random.IntN(stepsPerKill); {
	case step%stepsPerKill == stepsPerKill/2:
		p.revive()
		victim.await()
		if draw%2 == 0 {
			p.awaitWrite()
		}
		victim.kill()
		p.kills++
	case draw < 3:
		victim.start()
	case draw == 3:
		p.Hold()
	case draw < 7:
		p.Shuffle()
	case draw == 7:
		p.ExpireTokens()
	}
}

// awaitWrite returns while GitHub is applying a write that its sender has not heard of: the worst moment to die.
func (p *proof) awaitWrite() {
	write := p.Inject(fault{Kind: githubtest.LateWrite, Times: 1, For: 200 * time.Millisecond})
	p.faults = append(p.faults, write)
	for ticks, deadline := time.Tick(time.Millisecond), time.After(2*time.Second); write.Hits() == 0; {
		select {
		case <-ticks:
		case <-deadline:
			return
		}
	}
}

// revive starts what is down, and sends what was held back.
func (p *proof) revive() {
	for _, r := range p.replicas {
		r.start()
	}
	p.Shuffle()
}

// calm ends the API's faults, and waits for the verdicts. Deliveries go on failing.
func (p *proof) calm() {
	p.revive()
	for _, r := range p.replicas {
		r.await()
	}
	for _, f := range p.faults {
		f.Lift()
	}
	p.await(func() bool { return len(p.amiss()) == 0 })
}

func (p *proof) verify() {
	p.verified, p.reader = map[string]string{}, asMaintainer(p.Server)
	for _, s := range p.stories {
		if amiss := s.amiss(); amiss != "" {
			p.t.Error(amiss)
		}
		if comments := s.pr.Comments(); len(comments) > 1 {
			p.t.Errorf("%s has %d comments", s, len(comments))
		} else if len(comments) == 1 {
			p.hasItsArtifact(comments[0].Body)
		}
		for _, head := range s.heads {
			if s.passed(head) && !s.mayPass[head] {
				p.t.Errorf("%s: %s passed without deserving to: %v", s, head, s.repo.CheckHistory(head, githubtest.CheckName))
			}
			for _, check := range slices.Concat(s.repo.Checks(head), s.repo.CheckHistory(head, githubtest.CheckName), s.repo.CheckHistory(head, "exitcheck (preview)")) {
				p.hasItsArtifact(check.Summary)
				for i, annotation := range check.Annotations {
					if slices.Index(check.Annotations, annotation) != i {
						p.t.Errorf("%s has an annotation twice: %+v", s, check.Annotations)
					}
				}
			}
		}
		if _, ok := p.verified[s.pr.Check().DetailsURL]; !ok && s.want != "cancelled" {
			p.t.Errorf("%s: its verdict names no run artifact", s)
		}
	}
}

var runLink = regexp.MustCompile(`http://[\d.:]+/runs/\w+`)

// hasItsArtifact requires that a published text's run artifact is served with the digest shown, is signed by a published key, and replays.
func (p *proof) hasItsArtifact(text string) {
	link := runLink.FindString(text)
	if link == "" {
		return
	}
	if p.verified[link] == "" {
		_, data := send(p.t, http.MethodGet, link+"/artifact", p.reader, nil)
		_, published := send(p.t, http.MethodGet, p.url+"/keys", http.Header{}, nil)
		keys, err := artifacts.ParsePublicKeys(published)
		if err != nil || len(keys) != len(p.replicas) {
			p.t.Fatalf("%d keys are published for %d replicas: %v", len(keys), len(p.replicas), err)
		}
		run, err := artifacts.Open(data, keys...)
		if err == nil {
			err = run.Replay()
		}
		if p.verified[link] = artifacts.Digest(data); err != nil {
			p.t.Errorf("%s: %v", link, err)
		}
	}
	if !strings.Contains(text, p.verified[link]) {
		p.t.Errorf("%s has the digest %s, and this was published:\n%s", link, p.verified[link], text)
	}
}
