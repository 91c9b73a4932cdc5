package ledger

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// A Memo is what a check run carries of a pull request's history, for when the database has lost it.
// Only the App can write its check runs. Later releases read these, so fields are only ever added.
type Memo struct {
	Number   int            `json:"number"`
	Run      *RunMemo       `json:"run,omitempty"` // none where there was no verdict
	Seen     pull.Sightings `json:"seen,omitempty"`
	Attempts []AttemptMemo  `json:"attempts,omitempty"`
}

// A RunMemo is all that a checkpoint needs of a run.
type RunMemo struct {
	ID      string         `json:"id"`
	Digest  string         `json:"digest"`
	At      time.Time      `json:"at"`
	Verdict checks.Outcome `json:"verdict"`

	Blameless  bool           `json:"blameless,omitempty"` // rejected, but for no fault of the work
	Branch     string         `json:"branch"`
	MergeGroup bool           `json:"merge_group,omitempty"`
	Ahead      checks.Outcome `json:"ahead,omitempty"`
	Base       string         `json:"base"`
	Merged     string         `json:"merged"`
	Task       string         `json:"task,omitempty"`

	// Of an accepted run.
	Kind       artifacts.Kind `json:"kind,omitempty"`
	Reason     string         `json:"reason,omitempty"`
	ApprovedBy []string       `json:"approved_by,omitempty"`
	WaivedBy   []string       `json:"waived_by,omitempty"`

	checkRun int64 // that it was read from, if the database lacks the run
}

func (r *RunMemo) lost() bool { return r.checkRun != 0 }

// An AttemptMemo is a verdict under a task.
type AttemptMemo struct {
	Number    int            `json:"number"`
	Head      string         `json:"head"`
	Task      string         `json:"task"`
	Verdict   checks.Outcome `json:"verdict"`
	Author    string         `json:"author"`
	Blameless bool           `json:"blameless,omitempty"`
	At        time.Time      `json:"at"`
}

// RunMemoOf returns the memo of a stored run.
func RunMemoOf(stored store.Run, run *artifacts.Run) *RunMemo {
	r := &RunMemo{
		ID: stored.ID, Digest: stored.Digest, At: stored.CreatedAt.UTC(), Verdict: run.Outcome, Blameless: stored.Overview.Blameless,
		Branch: run.Input.Branch, MergeGroup: run.Input.MergeGroup, Ahead: run.Situation.Ahead, Base: run.Input.Base, Merged: run.Input.Merged, Task: run.Input.Task,
	}
	if run.Outcome == checks.Accept {
		says := checkpointOf(run)
		r.Kind, r.Reason, r.ApprovedBy, r.WaivedBy = says.Kind, says.Reason, says.ApprovedBy, says.WaivedBy
	}
	return r
}

const (
	memoLead  = "Exitcheck keeps a hidden note here, from which it recovers this verdict after a restore.\n\n"
	memoStart = "<!-- exitcheck memo "
	memoEnd   = " -->"

	maxMemoBytes = github.MaxOutputBytes - 1000
	maxMemoValue = 1000
)

// WriteMemos returns the memos as text for a check run. Where they are too long, their lists lose their ends.
func WriteMemos(memos []Memo) string {
	for keep := 1024; len(memos) > 0; keep /= 2 {
		kept := slices.Clone(memos)
		for i, m := range kept {
			kept[i].Seen, kept[i].Attempts = slices.Clone(m.Seen[:min(len(m.Seen), keep)]), m.Attempts[:min(len(m.Attempts), keep)]
			for j, seen := range kept[i].Seen {
				kept[i].Seen[j].Value = text.Cut(text.Mask(seen.Value), maxMemoValue)
			}
			if m.Run != nil {
				kept[i].Run = new(*m.Run)
				kept[i].Run.Reason = text.Cut(text.Mask(m.Run.Reason), maxMemoValue)
			}
		}
		// json.Marshal escapes ">", so no text can end the comment.
		if data, err := json.Marshal(kept); err == nil && len(data) <= maxMemoBytes {
			return memoLead + memoStart + string(data) + memoEnd
		}
		if keep == 0 {
			memos = memos[:len(memos)-1]
		}
	}
	return ""
}

// ReadMemos returns the memos on one of the App's check runs, which is on a head of the pull request.
func ReadMemos(check github.CheckRun, p github.Pull) []Memo {
	_, data, found := strings.Cut(check.Text, memoStart)
	if !found {
		return memosInSummary(check, p)
	}
	var memos []Memo
	if data, _, _ = strings.Cut(data, memoEnd); json.Unmarshal([]byte(data), &memos) != nil {
		return nil
	}
	return memos
}

// The wording of the first release's check runs, which have no memo. Their text is all that there is to read, and it no longer changes.
var (
	summaryFooter = lazy.Regexp("(?:^|\n)(?:Task `([^`]+)` · )?head `\\w+` on `([^`]+)` at `\\w+` · contract at `\\w*` · \\[run artifact\\]\\(.*\\) `(sha256:[0-9a-f]{64})`\\s*$")
	summaryPeople = lazy.Regexp("(?m)^\\| \\S+ \\| [^|]* \\| (Approved|Waived) by ((?:`[^`]+`(?:, )?)+?)(?::|, because `([^`]*)`:)")
)

// memosInSummary reads what it can from a check run that has no memo. That does not name its pull request, so its time must fit.
func memosInSummary(check github.CheckRun, p github.Pull) []Memo {
	footer := summaryFooter.FindStringSubmatch(check.Summary)
	verdict := verdictOf(check)
	if footer == nil || verdict == checks.Wait || check.StartedAt.Before(p.CreatedAt) {
		return nil
	}
	run := &RunMemo{ID: ParseExternalID(check.ExternalID).Run, Digest: footer[3], At: check.CompletedAt, Verdict: verdict, Branch: footer[2], Task: footer[1], Kind: artifacts.Accepted}
	for _, row := range summaryPeople.FindAllStringSubmatch(check.Summary, -1) {
		people := strings.Split(strings.ReplaceAll(row[2], "`", ""), ", ")
		if row[1] == "Waived" {
			run.WaivedBy, run.Reason = slices.Compact(append(run.WaivedBy, people...)), row[3]
		} else {
			run.ApprovedBy = slices.Compact(append(run.ApprovedBy, people...))
		}
	}
	switch {
	case len(run.WaivedBy) > 0:
		run.Kind = artifacts.Waived
	case len(run.ApprovedBy) > 0:
		run.Kind = artifacts.Approved
	case check.Conclusion == neutral || check.Title == "Accepted: the contract does not apply" || strings.HasPrefix(check.Summary, "This repository has no contract"):
		run.Kind, run.Reason = artifacts.Outside, check.Title
	}
	memo := Memo{Number: p.Number, Run: run}
	if verdict != checks.Accept {
		memo.Seen = append(memo.Seen, pull.Sighting{Kind: pull.SawMark, Value: "An agent: an earlier verdict", At: run.At})
	}
	if run.Task != "" {
		memo.Seen = append(memo.Seen, pull.Sighting{Kind: pull.SawTask, Value: run.Task, At: run.At})
	}
	return []Memo{memo}
}
