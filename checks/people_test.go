package checks_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/formats/testreport"
)

const workflow = ".github/workflows/ci.yml"

func expectUncounted(t *testing.T, verdict checks.Verdict, reason string) {
	t.Helper()
	if len(verdict.Uncounted) != 1 || !strings.Contains(verdict.Uncounted[0].Message, reason) {
		t.Errorf("uncounted: %+v, want one that %s", verdict.Uncounted, reason)
	}
}

func TestAnApprovalSettlesAnEscalation(t *testing.T) {
	s := newStory(`approvers: [lead, "@acme/security"]`, workflow)
	s.expect(t, checks.Escalate, "unanswered")
	for _, review := range []checks.Review{s.review(t, "Lead"), s.review(t, "member", "acme/security")} {
		s.Reviews = []checks.Review{review}
		result := s.expect(t, checks.Accept, "approved by "+review.By.Login).Conditions[0]
		if result.Status != checks.Approved || !slices.Equal(result.Decision.By, []string{review.By.Login}) {
			t.Errorf("the record is %+v", result)
		}
	}
}

func TestWhyAnApprovalDoesNotCount(t *testing.T) {
	for reason, spoil := range map[string]func(*story, *checks.Review){
		"is a bot":            func(_ *story, r *checks.Review) { r.By.Bot = true },
		"has no write access": func(_ *story, r *checks.Review) { r.CanWrite = false },
		"was dismissed":       func(_ *story, r *checks.Review) { r.Void = "was dismissed" },
		"pushed the commit":   func(_ *story, r *checks.Review) { r.Pushed = true },
		"is not among those who decide": func(_ *story, r *checks.Review) {
			r.By = checks.Account{Login: "x", Teams: []contract.Person{"acme/web"}}
		},
		"used the Approve button":     func(_ *story, r *checks.Review) { r.Button = true },
		"is the author":               func(s *story, _ *checks.Review) { s.Author.Login = "LEAD" },
		"approved other code":         func(s *story, _ *checks.Review) { s.changed = append(s.changed, "src/a.go") },
		"a contract that has changed": func(s *story, _ *checks.Review) { s.repository += "\nwaivers: [lead]" },
		"before the check showed":     func(s *story, _ *checks.Review) { s.Asked = "the tests are wrong" },
	} {
		s := newStory(`approvers: [lead, "@acme/security"]`, workflow)
		review := s.review(t, "lead")
		spoil(&s, &review)
		s.Reviews = []checks.Review{review}
		expectUncounted(t, s.expect(t, checks.Escalate, reason), reason)
	}
}

func TestAnApprovalCoversOnlyTheFindingsShown(t *testing.T) {
	s := newStory("evidence: {unit: {workflow: ci.yml}}\nconditions: [regression: {evidence: unit}]")
	s.baseline = map[string]checks.Evidence{"unit": reported("a=passed b=passed c=passed d=passed")}
	s.head = map[string]checks.Evidence{"unit": reported("a=passed b=passed")}
	s.Reviews = []checks.Review{s.review(t, "lead")}
	s.expect(t, checks.Accept, "two lost tests were shown")
	s.head["unit"] = reported("a=passed b=passed c=passed")
	s.expect(t, checks.Accept, "a re-run finds one of them")
	s.head["unit"] = reported("a=passed c=passed")
	s.expect(t, checks.Escalate, "a re-run loses another")
}

func TestEachLayerHasItsOwnApprovers(t *testing.T) {
	s := newStory("approvers: [lead]", workflow)
	s.organisation = "approvers: [officer]\nconditions: [approval: {}]"
	s.Reviews = []checks.Review{s.review(t, "lead")}
	s.expect(t, checks.Escalate, "only the repository's approver")
	s.Reviews = append(s.Reviews, s.review(t, "officer"))
	s.expect(t, checks.Accept, "both")
}

func TestAQuorumCountsEachPersonOnce(t *testing.T) {
	s := newStory("approvers: [acme/leads]\nconditions: [approval: {by: [acme/dba, lead], count: 2}]")
	s.Reviews = []checks.Review{s.review(t, "lead", "acme/dba"), s.review(t, "Lead"), s.review(t, "other", "acme/leads")}
	expectUncounted(t, s.expect(t, checks.Escalate, "one person twice"), "is not among those who decide")
	s.Reviews = append(s.Reviews, s.review(t, "member", "acme/dba"))
	s.expect(t, checks.Accept, "two people")

	if conditions, _ := s.project(t); !slices.Equal(conditions.Teams(), []contract.Person{"acme/dba", "acme/leads"}) {
		t.Errorf("the teams to look up are %q", conditions.Teams())
	}
}

func TestTheButtonNeedsSelfApproval(t *testing.T) {
	for _, c := range []struct {
		organisation, repository string
		personal                 bool
		want                     checks.Outcome
	}{
		{"", "mode: enforce", true, checks.Accept},
		{"", "mode: enforce", false, checks.Escalate},
		{"", "self_approval: false", true, checks.Escalate},
		{"", "self_approval: true", false, checks.Accept},
		{"", "self_approval: true\napprovers: [lead]", false, checks.Escalate},
		{"conditions: [approval: {}]", "self_approval: true", false, checks.Escalate},
	} {
		s := newStory(c.repository, workflow)
		s.organisation, s.Personal = c.organisation, c.personal
		press := s.review(t, "author")
		press.Button, press.Pushed = true, true
		s.Reviews = []checks.Review{press}
		s.expect(t, c.want, c.organisation+c.repository)
		s.changed = append(s.changed, "src/a.go")
		s.expect(t, checks.Escalate, "after a push")
	}
}

func TestOnlyAWaiverLiftsARejection(t *testing.T) {
	start := func() (story, checks.Review) {
		s := newStory("waivers: [lead]\nself_approval: true\nconditions: [scope: {allow: src}]", "README.md")
		waiver := s.review(t, "lead")
		waiver.Waiver = "production is down"
		return s, waiver
	}
	s, waiver := start()
	s.Reviews = []checks.Review{waiver}
	if result := s.expect(t, checks.Accept, "waived").Conditions[0]; result.Status != checks.Waived || result.Decision.Reason != waiver.Waiver {
		t.Errorf("the record is %+v", result)
	}

	for reason, spoil := range map[string]func(*story, *checks.Review){
		"an approval never lifts":     func(_ *story, r *checks.Review) { r.Waiver = "" },
		"never lifts a rejection":     func(_ *story, r *checks.Review) { r.Button = true },
		"is not among the repository": func(_ *story, r *checks.Review) { r.By.Login = "other" },
		"pushed the commit":           func(_ *story, r *checks.Review) { r.Pushed = true },
		"is the author":               func(s *story, _ *checks.Review) { s.Author.Login = "lead" },
		"approved other code":         func(s *story, _ *checks.Review) { s.changed = append(s.changed, "src/a.go") },
	} {
		s, waiver := start()
		spoil(&s, &waiver)
		s.Reviews = []checks.Review{waiver}
		expectUncounted(t, s.expect(t, checks.Reject, reason), reason)
	}
}

func TestWhatAWaiverCannotLift(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*story)
		want    checks.Outcome
	}{
		"the organisation's rejection": {func(s *story) { s.organisation = "conditions: [scope: {allow: src}]" }, checks.Reject},
		"a broken contract":            {func(s *story) { s.Faults = contract.Faults{{Path: "c.yml", Line: 1}} }, checks.Reject},
		"a rejected entry ahead":       {func(s *story) { s.Ahead = checks.Reject }, checks.Reject},
		"evidence still to come": {func(s *story) {
			s.repository += "\nevidence: {unit: {workflow: ci.yml}, slow: {workflow: slow.yml}}"
			s.task = "conditions: [regression: {evidence: [unit, slow], strict: true}]"
			s.head = map[string]checks.Evidence{"unit": reported("a=failed")}
		}, checks.Wait},
	} {
		s := newStory("waivers: [lead]", "README.md")
		c.arrange(&s)
		s.expect(t, checks.Reject, name)
		waiver := s.review(t, "lead")
		waiver.Waiver = "production is down"
		s.Reviews = []checks.Review{waiver}
		s.expect(t, c.want, name+", waived")
	}
}

func TestASampleTakesItsShare(t *testing.T) {
	for _, c := range []struct {
		sample string
		draw   float64
		want   checks.Outcome
	}{
		{"0.1", 0.099, checks.Escalate}, {"0.1", 0.1, checks.Accept}, {"10%", 0.099, checks.Escalate},
		{"0", 0, checks.Accept}, {"1", 0.999, checks.Escalate},
	} {
		s := newStory("conditions: [approval: {sample: " + c.sample + "}]")
		undrawn := s.decide(t).ProjectionDigest
		if s.Draw = c.draw; s.expect(t, c.want, c.sample).ProjectionDigest != undrawn {
			t.Error("the draw is part of the projection digest")
		}
	}
}

func TestAnEscalationFailsAtItsDeadlineAndCanStillBeAnswered(t *testing.T) {
	s := newStory("mode: enforce", workflow)
	s.DecideBy = noon.Add(time.Second)
	s.expect(t, checks.Escalate, "in time")
	s.DecideBy = noon
	if result := s.expect(t, checks.Reject, "too late").Conditions[0]; !result.Decision.Overdue {
		t.Errorf("the record is %+v", result)
	}
	s.Reviews = []checks.Review{s.review(t, "lead")}
	s.expect(t, checks.Accept, "answered late")
}

// reported is evidence with one report for each list of ID=OUTCOME.
func reported(reports ...string) (e checks.Evidence) {
	for _, report := range reports {
		var tests []testreport.Test
		for _, test := range strings.Fields(report) {
			id, outcome, _ := strings.Cut(test, "=")
			outcomes := map[string]testreport.Outcome{"passed": testreport.Passed, "failed": testreport.Failed, "skipped": testreport.Skipped}
			tests = append(tests, testreport.Test{ID: id, Place: &testreport.Place{}, Outcome: outcomes[outcome]})
		}
		e.Tests = append(e.Tests, tests)
	}
	return e
}

func TestTheCheckSaysWhatAWaiverLacks(t *testing.T) {
	s := newStory("waivers: [officer]\nconditions: [scope: {allow: src}, approval: {}]", "README.md")
	lead := s.review(t, "lead")
	lead.Waiver = "production is down"
	s.Reviews = []checks.Review{lead}
	expectUncounted(t, s.expect(t, checks.Reject, "it counts only as an approval"), "is not among the repository's `waivers`")

	s = newStory("waivers: [officer]\nconditions: [scope: {allow: src}]", "README.md")
	s.Reviews = []checks.Review{s.review(t, "officer")}
	expectUncounted(t, s.expect(t, checks.Reject, "no line"), "approve again with a line `Waive: reason`")
}

func TestWhoseRefusalCounts(t *testing.T) {
	for name, c := range map[string]struct {
		login  string
		change func(*story, *checks.Review)
		want   checks.Outcome
		counts bool
	}{
		"an approver's":         {"lead", func(*story, *checks.Review) {}, checks.Escalate, true},
		"past the deadline":     {"lead", func(s *story, _ *checks.Review) { s.DecideBy = noon }, checks.Reject, true},
		"with a new finding":    {"lead", func(s *story, _ *checks.Review) { s.Asked = "the tests are wrong" }, checks.Escalate, true},
		"of one who may waive":  {"officer", func(s *story, _ *checks.Review) { s.repository += "\nconditions: [scope: {allow: src}]" }, checks.Reject, true},
		"with nothing to waive": {"officer", func(*story, *checks.Review) {}, checks.Escalate, false},
		"a bot's":               {"lead", func(_ *story, r *checks.Review) { r.By.Bot = true }, checks.Escalate, false},
		"without write access":  {"lead", func(_ *story, r *checks.Review) { r.CanWrite = false }, checks.Escalate, false},
		"of other code":         {"lead", func(s *story, _ *checks.Review) { s.changed = append(s.changed, "src/a.go") }, checks.Escalate, false},
		"when another approves": {"lead", func(s *story, _ *checks.Review) { s.Reviews = []checks.Review{s.review(t, "deputy")} }, checks.Accept, false},
	} {
		s := newStory("approvers: [lead, deputy]\nwaivers: [officer]", workflow)
		refusal := s.review(t, c.login)
		c.change(&s, &refusal)
		s.Refusals = []checks.Review{refusal}
		if got := s.expect(t, c.want, name).RefusedBy; slices.Equal(got, []string{c.login}) != c.counts {
			t.Errorf("%s: refused by %q", name, got)
		}
	}
}
