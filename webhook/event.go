package webhook

import "time"

// An Event is what one delivery says. Its Name tells which parts are set:
//
//	pull_request               Repository, Pull
//	pull_request_review        Repository, Pull, Review
//	issues                     Repository, Issue
//	check_run                  Repository, CheckRun
//	check_suite                Repository, CheckSuite
//	status                     Repository, Status
//	workflow_run               Repository, WorkflowRun
//	push                       Repository, Push
//	merge_group                Repository, MergeGroup
//	repository                 Repository
//	installation               Removed
//	installation_repositories  Removed
//
// Every commit id is 40 or 64 lower-case hexadecimal digits.
type Event struct {
	Delivery       string // the GUID, which a redelivery keeps; empty if the header was missing
	Name           string
	Action         string // empty for a push and a status
	InstallationID int64  // 0 if the delivery was not meant for an App
	Repository     Repository
	Sender         Account

	Pull        *Pull
	Review      *Review
	Issue       *Issue
	CheckRun    *CheckRun
	CheckSuite  *CheckSuite
	Status      *Status
	WorkflowRun *WorkflowRun
	Push        *Push
	MergeGroup  *MergeGroup
	Removed     []int64 // the repositories that an installation has lost; GitHub may leave them out, so ask it for the whole set
}

// An Account is a person, an organisation or a bot. It is zero if deleted.
type Account struct {
	Login string
	Bot   bool
}

// A Repository keeps its ID through a rename or a transfer.
type Repository struct {
	ID            int64
	Owner, Name   string
	DefaultBranch string
}

// A Pull is a pull request as it was when the event happened.
type Pull struct {
	Number           int
	HeadSHA          string
	HeadRef, BaseRef string // branch names; for a layer of a stack, the base is the stack's
	Author           Account
	Body             string
	Labels           []string
	UpdatedAt        time.Time
	Merged           bool

	FormerBase string // on "edited", if it was retargeted
	BodyEdited bool   // on "edited"
	FormerBody string // if BodyEdited
	Label      string // on "labeled" and "unlabeled"
}

// A Review is a review as it was given. GitHub may later move it to another commit.
type Review struct {
	ID          int64
	User        Account
	State       string // in lower case: approved, changes_requested, commented, dismissed
	CommitID    string // empty if the commit is gone
	SubmittedAt time.Time
	Body        string
}

// An Issue is an issue as it was when the event happened.
type Issue struct {
	Number     int
	Body       string
	FormerBody string // on "edited", if that changed it
}

// A CheckRun is a check run of any App.
type CheckRun struct {
	ID              int64
	Name            string
	HeadSHA         string
	AppID           int64
	ExternalID      string
	Status          string
	Conclusion      string
	RequestedAction string // on "requested_action", the identifier of the button
}

// A CheckSuite holds one App's check runs on a commit.
type CheckSuite struct {
	HeadSHA string
	AppID   int64
}

// A Status is a commit status.
type Status struct {
	SHA, Context string
	State        string // pending, success, failure or error
}

// A WorkflowRun is a run of GitHub Actions.
type WorkflowRun struct {
	ID         int64
	File       string // the workflow file's base name, such as ci.yml
	Event      string // what started it
	HeadSHA    string
	HeadBranch string
	Status     string

	Conclusion       string
	Attempt          int
	CreatedAt        time.Time
	HeadRepositoryID int64
}

// A Push moved a branch or a tag.
type Push struct {
	Branch          string // empty for a tag
	Before, After   string // all zeros where the ref did not exist
	Forced, Deleted bool
}

// A MergeGroup is an entry of a merge queue.
type MergeGroup struct {
	HeadSHA    string
	HeadRef    string // in full: refs/heads/gh-readonly-queue/…
	BaseSHA    string
	BaseBranch string
}
