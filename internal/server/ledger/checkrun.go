package ledger

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/server/github"
)

// An ExternalID is the id that the App gives one of its check runs. GitHub keeps it, so its form cannot change.
type ExternalID struct {
	Run    string // the id of the run that the check shows, if it shows one
	Shared bool   // several pull requests have the commit as their head, and the check shows their worst verdict
}

const sharedSuffix = "shared"

// ParseExternalID reads the external_id of one of the App's check runs.
func ParseExternalID(id string) ExternalID {
	run, suffix, _ := strings.Cut(id, "/")
	return ExternalID{Run: run, Shared: suffix == sharedSuffix}
}

// SharedID returns the external_id for a check that several pull requests share, given that of the worst verdict.
func SharedID(id string) string { return id + "/" + sharedSuffix }

// Two of the conclusions that the App gives its check runs, in GitHub's words.
const (
	neutral   = "neutral"   // accepted, though a layer that only observes would have stopped it
	cancelled = "cancelled" // it was still pending when its pull request closed
)

var verdicts = map[string]checks.Outcome{"success": checks.Accept, neutral: checks.Accept, "failure": checks.Reject, "action_required": checks.Escalate}

// verdictOf returns the verdict that one of the App's check runs shows.
func verdictOf(check github.CheckRun) checks.Outcome {
	return cmp.Or(verdicts[check.Conclusion], checks.Wait)
}

// A bypass is the reason why the required check does not cover a merge, as the merge's record gives it.
type bypass string

const (
	noBypass        bypass = ""
	checkNotStarted bypass = "it was merged before the required check had started"
	checkPending    bypass = "it was merged while the required check was pending"
	checkFailed     bypass = "it was merged although the required check had failed"
	checkUndecided  bypass = "it was merged before a person had decided"
	noAcceptedRun   bypass = "the required check had passed, but no accepted run of this pull request and branch is on record"
	otherTreeMerged bypass = "the required check had passed, but this is not what merging the accepted head gives"
)

// runShownBy returns which of the runs, the newest first, a check run showed at the time of a merge,
// and why that does not cover the merge.
func runShownBy(check github.CheckRun, runs []RunMemo, mergedAt time.Time) (*RunMemo, bypass) {
	verdict, id := verdictOf(check), ParseExternalID(check.ExternalID)
	at := slices.IndexFunc(runs, func(r RunMemo) bool { return r.ID == id.Run })
	if at < 0 && verdict == checks.Accept && id.Shared {
		// The worst verdict was an accept, so this pull request had been accepted too.
		at = slices.IndexFunc(runs, isAccepted)
	} else if check.Conclusion == cancelled {
		at = slices.IndexFunc(runs, func(r RunMemo) bool { return r.Verdict == checks.Wait })
	}
	var run *RunMemo
	if at >= 0 {
		run = &runs[at]
	}
	switch {
	case verdict == checks.Reject:
		return run, checkFailed
	case verdict == checks.Escalate:
		return run, checkUndecided
	case verdict == checks.Wait:
		return run, checkPending
	case run == nil || !isAccepted(*run):
		return run, noAcceptedRun
	case check.CompletedAt.After(mergedAt) && at+1 < len(runs) && runs[at+1].Verdict == checks.Wait:
		return &runs[at+1], checkPending // a pending check run is completed in place
	case check.CompletedAt.After(mergedAt):
		return nil, checkPending // on the notice of a fault, or on a run that was lost with its memo
	}
	return run, noBypass
}

// CheckAtMerge returns the check run that counted at the time of a merge, or the zero one if that had not ended. They come newest first.
func CheckAtMerge(mergedAt time.Time, shown []github.CheckRun) github.CheckRun {
	for _, check := range shown {
		ended := !check.CompletedAt.IsZero() && !check.CompletedAt.After(mergedAt)
		earlier := check.StartedAt.Before(mergedAt) // within the second of the merge, any may have been the current one
		if ended && (earlier || verdictOf(check) == checks.Accept) {
			return check
		} else if earlier {
			break
		}
	}
	return github.CheckRun{}
}

func isAccepted(r RunMemo) bool { return r.Verdict == checks.Accept }
