package webhook

import (
	"strings"
	"time"
)

// A payload holds those fields of GitHub's JSON that an Event is made from.
// go-github's events decode every field, so a new type in one that is never read would lose the
// delivery, as in runatlantis/atlantis#5044.
type payload struct {
	Action       string
	Sender       account
	Repository   repository
	Installation struct{ ID int64 }

	PullRequest pullRequest `json:"pull_request"`
	Issue       struct {
		Number int
		Body   string
	}
	Label   label
	Changes struct {
		Base struct{ Ref previousValue }
		Body *previousValue
	}
	Review struct {
		ID          int64
		User        account
		State, Body string
		CommitID    string    `json:"commit_id"`
		SubmittedAt time.Time `json:"submitted_at"`
	}

	CheckRun        check                       `json:"check_run"`
	CheckSuite      check                       `json:"check_suite"`
	RequestedAction struct{ Identifier string } `json:"requested_action"`

	WorkflowRun struct {
		ID                  int64
		Path, Event, Status string
		HeadSHA             string `json:"head_sha"`
		HeadBranch          string `json:"head_branch"`
		Conclusion          string
		Attempt             int                `json:"run_attempt"`
		CreatedAt           time.Time          `json:"created_at"`
		HeadRepository      struct{ ID int64 } `json:"head_repository"`
	} `json:"workflow_run"`
	Workflow struct{ Path string }

	SHA, Context, State string // of a commit status

	Ref, Before, After string
	Forced, Deleted    bool

	MergeGroup struct {
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`

	Repositories []struct{ ID int64 }
	Removed      []struct{ ID int64 } `json:"repositories_removed"`
}

type pullRequest struct {
	Number     int
	Head, Base struct{ Ref, SHA string }
	Stack      struct{ Base struct{ Ref string } }
	User       account
	Body       string
	Labels     []label
	Merged     bool
	MergedAt   time.Time `json:"merged_at"`
	UpdatedAt  time.Time `json:"updated_at"`
}

type check struct {
	ID           int64
	Name, Status string
	Conclusion   string
	HeadSHA      string `json:"head_sha"`
	ExternalID   string `json:"external_id"`
	App          struct{ ID int64 }
}

type label struct{ Name string }

type previousValue struct{ From string }

type account struct{ Login, Type string }

func (a account) toAccount() Account {
	return Account{Login: a.Login, Bot: a.Type == "Bot" || strings.HasSuffix(a.Login, "[bot]")}
}

type repository struct {
	ID            int64
	Name          string
	Owner         account
	DefaultBranch string `json:"default_branch"`
}
