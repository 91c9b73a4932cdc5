package checks_test

import (
	"testing"
	"time"

	"exitcheck/checks"
	"exitcheck/contract"
)

func TestATaskIsBounded(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*story)
		want    checks.Outcome
	}{
		"within every bound":   {func(*story) {}, checks.Accept},
		"by a team's member":   {func(s *story) { s.Author = checks.Account{Login: "x", Teams: []contract.Person{"acme/pay"}} }, checks.Accept},
		"by someone else":      {func(s *story) { s.Author.Login = "x" }, checks.Reject},
		"at its last moment":   {func(s *story) { s.Now = noon.Add(12*time.Hour - 1) }, checks.Accept},
		"expired":              {func(s *story) { s.Now = noon.Add(12 * time.Hour) }, checks.Reject},
		"before another":       {func(s *story) { s.Task.Finished = nil }, checks.Reject},
		"out of attempts":      {func(s *story) { s.Task.Rejected = 3 }, checks.Escalate},
		"edited since":         {func(s *story) { s.Task.Written = noon.Add(time.Second) }, checks.Escalate},
		"one of two":           {func(s *story) { s.Task.Named = []string{"REQ-1", "REQ-2"} }, checks.Escalate},
		"in place of another":  {func(s *story) { s.Task.First = "REQ-2" }, checks.Escalate},
		"dropped":              {func(s *story) { s.task, s.Task.Named = "", nil }, checks.Escalate},
		"revoked":              {func(s *story) { s.task, s.Task.Named, s.Task.Unknown = "", nil, []string{"REQ-1"} }, checks.Reject},
		"by the model named":   {func(s *story) { s.Trace = checks.Traced{Present: true, Models: []string{"Model-A"}} }, checks.Accept},
		"by another model too": {func(s *story) { s.Trace = checks.Traced{Present: true, Models: []string{"model-a", "model-b"}} }, checks.Escalate},
	} {
		s := newStory("mode: enforce")
		s.task = "task: {assignees: [Author, acme/pay], expires: 2027-01-15, after: req-0, max_attempts: 3, agent: {model: model-a}}"
		s.Task = checks.TaskHistory{Named: []string{"REQ-1"}, First: "req-1", Opened: noon, Written: noon, Finished: []string{"REQ-0"}, Rejected: 2}
		c.arrange(&s)
		s.expect(t, c.want, name)
	}
}

func TestRequireTrace(t *testing.T) {
	s := newStory("require_trace: true")
	s.expect(t, checks.Escalate, "none")
	s.Trace = checks.Traced{Present: true, Unreadable: "it is cut off"}
	s.expect(t, checks.Escalate, "unreadable")
	s.Trace = checks.Traced{Present: true}
	s.expect(t, checks.Accept, "present")
}

func TestAQueueEntryPassesOnlyIfThoseAheadDo(t *testing.T) {
	for ahead, want := range map[checks.Outcome]checks.Outcome{
		"": checks.Accept, checks.Accept: checks.Accept, checks.Wait: checks.Wait, checks.Escalate: checks.Reject, checks.Reject: checks.Reject,
	} {
		s := newStory("mode: enforce", workflow)
		s.Reviews = []checks.Review{s.review(t, "lead")}
		s.Ahead = ahead
		s.expect(t, want, "behind "+string(ahead))
	}
}

func TestWaitingEndsAtTheDeadline(t *testing.T) {
	s := newStory("evidence: {unit: {workflow: ci.yml}}\nconditions: [regression: {evidence: unit}]")
	early := func(want checks.Outcome, when string) { s.WaitUntil = noon.Add(time.Second); s.expect(t, want, when) }
	late := func(want checks.Outcome, when string) { s.WaitUntil = noon; s.expect(t, want, when+", late") }
	early(checks.Wait, "no evidence")
	late(checks.Reject, "no evidence")

	// A baseline that never comes is no fault of the agent's.
	s.baseline = map[string]checks.Evidence{"unit": {Pending: "is still running"}}
	s.head = map[string]checks.Evidence{"unit": reported("a=passed")}
	early(checks.Wait, "green")
	late(checks.Escalate, "green")
	s.head["unit"] = reported("a=failed")
	early(checks.Wait, "red")
	late(checks.Escalate, "red")
}

func TestOnlyASuccessFromThatAppMeetsCI(t *testing.T) {
	s := newStory("conditions: [ci: {checks: [{name: build}]}]")
	for conclusion, want := range map[string]checks.Outcome{"success": checks.Accept, "skipped": checks.Reject, "neutral": checks.Reject, "": checks.Reject} {
		s.runs = map[string]checks.CheckRun{"github-actions/build": {Conclusion: conclusion}, "other/build": {Conclusion: "success"}}
		s.expect(t, want, conclusion)
	}
	s.runs["github-actions/build"] = checks.CheckRun{Pending: "is queued"}
	s.expect(t, checks.Wait, "queued")
}

func TestALayerThatDoesNotApply(t *testing.T) {
	s := newStory("require_task: true\nconditions: [scope: {allow: src}]", workflow)
	s.Excused = map[contract.Level]string{contract.Repository: "a person wrote it"}
	if verdict := s.expect(t, checks.Accept, "excused"); verdict.Excused == "" || verdict.Observed() {
		t.Errorf("the record is %+v", verdict)
	}
	s.organisation = "applies_to: everyone"
	s.expect(t, checks.Escalate, "the organisation's still applies, and so does controls")
	s.organisation, s.Faults = "", contract.Faults{{Path: "c.yml", Line: 1}}
	s.expect(t, checks.Reject, "nobody may break the contract")
}

func TestFactsThatAreAbsentNeverPass(t *testing.T) {
	conditions, projection := newStory("conditions: [shortcuts: {}]").project(t)
	projection.Facts = nil
	if got := conditions.Decide(projection, checks.Situation{}).Outcome; got != checks.Escalate {
		t.Errorf("got %s", got)
	}
}
