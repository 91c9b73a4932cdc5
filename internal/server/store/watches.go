package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// A Topic is something on GitHub that a subject's last result depends on.
// A delivery about a topic that nothing watches costs no API call.
type Topic string

const checkTopic, statusTopic, workflowTopic = "check ", "status ", "workflow "

// WorkflowTopic is the runs of a workflow file on a commit.
func WorkflowTopic(sha, file string) Topic { return Topic(workflowTopic + sha + " " + file) }

// BaselineTopic is the runs of a workflow file for a branch.
func BaselineTopic(branch, file string) Topic { return Topic("baseline " + branch + " " + file) }

// CheckTopic is the check runs of one name on a commit.
func CheckTopic(sha, name string) Topic { return Topic(checkTopic + sha + " " + name) }

// StatusTopic is the commit statuses of one name on a commit. GitHub ignores the name's letter case.
func StatusTopic(sha, name string) Topic {
	return Topic(statusTopic + sha + " " + strings.ToLower(name))
}

// ActivityTopic is the end of any workflow or check run on a commit.
func ActivityTopic(sha string) Topic { return Topic("activity " + sha) }

// BranchTopic is a push to a branch.
func BranchTopic(branch string) Topic { return Topic("branch " + branch) }

// RewindTopic is a force push to a branch.
func RewindTopic(branch string) Topic { return Topic("rewind " + branch) }

// VerdictTopic is a new verdict on a commit.
func VerdictTopic(sha string) Topic { return Topic("verdict " + sha) }

// LayerTopic is a new judgement of a pull request that others are stacked on.
func LayerTopic(number int) Topic { return Topic("layer " + strconv.Itoa(number)) }

// IssueTopic is any change to an issue.
func IssueTopic(number int) Topic { return Topic("issue " + strconv.Itoa(number)) }

// PermissionTopic is a permission that the installation grants anew.
const PermissionTopic Topic = "permission"

// CheckpointTopic is a new checkpoint anywhere in the repository.
const CheckpointTopic Topic = "checkpoint"

// News is what happened to a topic.
type News int

// The kinds of news. A watcher that knows a topic to be pending needs to hear only of its end,
// and one that awaits many check runs only of a failure or of the last success.
const (
	Started News = iota
	Succeeded
	Changed
)

// Watches collects the topics of one turn.
type Watches struct {
	store   *Store
	subject Subject
	added   map[Topic]bool
	pending map[Topic]bool // has every topic that is kept
}

// Watches starts collecting a subject's topics anew.
func (s *Store) Watches(subject Subject) *Watches {
	return &Watches{store: s, subject: subject, added: map[Topic]bool{}, pending: map[Topic]bool{}}
}

// Add watches a topic from now on. Call it before reading the topic's state, so that no news can fall in between.
func (w *Watches) Add(ctx context.Context, topic Topic) error {
	if w.added[topic] {
		return nil
	}
	w.added[topic] = true
	w.Keep(topic, false)
	return w.store.exec(ctx, `
		INSERT INTO watches (repository, topic, kind, name) VALUES ($1, $2, $3, $4)
		ON CONFLICT (repository, topic, kind, name) DO UPDATE SET pending = FALSE`,
		w.subject.Scope, indexable(string(topic)), w.subject.Kind, w.subject.Name)
}

// Keep watches a topic from Commit on, and notes whether it has yet to end.
func (w *Watches) Keep(topic Topic, pending bool) { w.pending[topic] = w.pending[topic] || pending }

// Drop notes that a topic turned out not to matter, unless it is pending.
func (w *Watches) Drop(topic Topic) {
	if !w.pending[topic] {
		delete(w.pending, topic)
	}
}

// In returns the same watches, to be committed within a transaction.
func (w Watches) In(s *Store) *Watches {
	w.store = s
	return &w
}

// Commit makes the collected topics the only ones that the subject watches.
func (w *Watches) Commit(ctx context.Context) error {
	return w.store.Atomically(ctx, func(s *Store) error {
		err := s.exec(ctx, `DELETE FROM watches WHERE repository = $1 AND kind = $2 AND name = $3`, w.subject.Scope, w.subject.Kind, w.subject.Name)
		for topic, pending := range w.pending {
			if err == nil {
				err = s.exec(ctx, `INSERT INTO watches (repository, topic, kind, name, pending) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
					w.subject.Scope, indexable(string(topic)), w.subject.Kind, w.subject.Name, pending)
			}
		}
		return err
	})
}

// CI is the workflow files, and the names of the check runs and statuses, that a commit's verdict depends on.
type CI struct{ Workflows, Checks, Statuses []string }

// WatchedCI returns the CI that is watched in a repository, by commit.
func (s *Store) WatchedCI(ctx context.Context, repository int64) (map[string]CI, error) {
	topics, err := all(ctx, s, scalar[string], `SELECT topic FROM watches WHERE repository = $1 AND kind = $2 ORDER BY topic`, repository, Commit)
	watched := map[string]CI{}
	for _, topic := range topics {
		kind, rest, _ := strings.Cut(topic, " ")
		sha, name, _ := strings.Cut(rest, " ")
		ci := watched[sha]
		if names := map[string]*[]string{workflowTopic: &ci.Workflows, checkTopic: &ci.Checks, statusTopic: &ci.Statuses}[kind+" "]; names != nil {
			*names = append(*names, name)
			watched[sha] = ci
		}
	}
	return watched, err
}

type watcher struct {
	Subject
	pending bool
}

// watchers leaves out those that are urgently wanted already: their next look has yet to begin, and will
// find the news by itself. Within a transaction that does not hold, as the look may begin before it commits.
func (s *Store) watchers(ctx context.Context, repository Repository, topic Topic) ([]watcher, error) {
	return all(ctx, s, func(w *watcher) []any {
		w.Installation, w.Scope = repository.Installation, repository.ID
		return []any{&w.Kind, &w.Name, &w.pending}
	}, `
		SELECT kind, name, pending FROM watches w WHERE repository = $1 AND topic = $2 AND ($4 OR NOT EXISTS (
			SELECT 1 FROM subjects WHERE kind = w.kind AND scope = $1 AND name = w.name AND installation = $3 AND wanted_at > 0 AND urgent))
		ORDER BY kind, name`, repository.ID, indexable(string(topic)), repository.Installation, s.tx != nil)
}

// WakeWatchers wakes the subjects to which the news matters. Where there are none, it writes nothing.
func (s *Store) WakeWatchers(ctx context.Context, cause Cause, repository Repository, topic Topic, news News) error {
	watchers, err := s.watchers(ctx, repository, topic)
	if !slices.ContainsFunc(watchers, func(w watcher) bool { return !w.pending || news != Started }) {
		return err
	}
	return s.Atomically(ctx, func(s *Store) error {
		// Two last successes at once must not each take the other for still pending.
		if err := s.exec(ctx, `UPDATE repositories SET id = id WHERE id = $1`, repository.ID); err != nil {
			return err
		}
		var woken []Subject
		for _, w := range watchers {
			wake := !w.pending || news == Changed
			if w.pending && news == Succeeded {
				if wake, err = s.lastAwaited(ctx, w.Subject, topic); err != nil {
					return err
				}
			}
			if wake {
				woken = append(woken, w.Subject)
			}
		}
		return s.Wake(ctx, cause, woken...)
	})
}

// lastAwaited strikes a check run off those that a subject awaits, and reports whether none is left.
func (s *Store) lastAwaited(ctx context.Context, subject Subject, topic Topic) (bool, error) {
	const of = ` WHERE repository = $1 AND kind = $2 AND name = $3 AND `
	if err := s.exec(ctx, `UPDATE watches SET pending = FALSE`+of+`topic = $4`, subject.Scope, subject.Kind, subject.Name, indexable(string(topic))); err != nil {
		return false, err
	}
	return one(ctx, s, scalar[bool], `SELECT count(*) = 0 FROM watches`+of+`pending AND topic LIKE $4`, subject.Scope, subject.Kind, subject.Name, checkTopic+"%")
}
