package githubtest

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// GitHub's limits on one write to a check run.
const (
	maxOutputBytes       = 65535
	maxAnnotations       = 50
	maxAnnotationBytes   = 64 << 10
	maxAnnotationTitle   = 255
	maxActions           = 3
	maxActionLabel       = 20 // and identifier
	maxActionDescription = 40
)

// checkUpdate is the body of a write to a check run.
type checkUpdate struct {
	Name        *string      `json:"name"`
	HeadSHA     string       `json:"head_sha"`
	Status      string       `json:"status"`
	Conclusion  string       `json:"conclusion"`
	DetailsURL  string       `json:"details_url"`
	ExternalID  string       `json:"external_id"`
	StartedAt   time.Time    `json:"started_at"`
	CompletedAt time.Time    `json:"completed_at"`
	Output      *checkOutput `json:"output"`
	Actions     []Action     `json:"actions"`
}

type checkOutput struct {
	Title       string       `json:"title"`
	Summary     *string      `json:"summary"`
	Text        string       `json:"text"`
	Annotations []Annotation `json:"annotations"`
}

func (u checkUpdate) validate(isNew bool) error {
	switch {
	case u.Name == nil && isNew, u.Name != nil && *u.Name == "":
		return errors.New("name cannot be blank")
	case !slices.Contains([]string{"", queued, inProgress, completed}, u.Status):
		return fmt.Errorf("an app cannot set the status %q", u.Status)
	case u.Conclusion != "" && !slices.Contains(conclusions, u.Conclusion):
		return fmt.Errorf("an app cannot set the conclusion %q", u.Conclusion)
	case u.Conclusion == "" && (u.Status == completed || !u.CompletedAt.IsZero()):
		return errors.New("a completed check run needs a conclusion")
	case len(u.Actions) > maxActions:
		return fmt.Errorf("no more than %d actions are allowed", maxActions)
	}
	if link, err := url.Parse(u.DetailsURL); u.DetailsURL != "" && (err != nil || link.Scheme != "http" && link.Scheme != "https") {
		return errors.New("details_url must use the http or https scheme")
	}
	length := utf8.RuneCountInString
	for _, a := range u.Actions {
		if max(length(a.Label), length(a.Identifier)) > maxActionLabel || length(a.Description) > maxActionDescription {
			return fmt.Errorf("an action's label and identifier may have %d characters, and its description %d", maxActionLabel, maxActionDescription)
		}
	}
	if u.Output == nil {
		return nil
	}
	return u.Output.validate(isNew)
}

func (o checkOutput) validate(isNew bool) error {
	switch {
	case o.Summary == nil, isNew && o.Title == "":
		return errors.New("output needs a title and a summary")
	case len(*o.Summary) > maxOutputBytes:
		return fmt.Errorf("summary exceeds a maximum bytesize of %d", maxOutputBytes)
	case utf8.RuneCountInString(o.Text) > maxOutputBytes:
		return fmt.Errorf("only %d characters are allowed in text", maxOutputBytes)
	case len(o.Annotations) > maxAnnotations:
		return fmt.Errorf("no more than %d annotations are allowed in a request", maxAnnotations)
	}
	for _, a := range o.Annotations {
		switch {
		case a.Path == "" || a.Message == "" || !slices.Contains([]string{"notice", "warning", "failure"}, a.Level):
			return errors.New("an annotation needs a path, a message and a level")
		case a.StartLine < 1 || a.EndLine < a.StartLine:
			return errors.New("an annotation's lines start at 1 and run forward")
		case a.StartLine != a.EndLine && a.StartColumn+a.EndColumn > 0:
			return errors.New("an annotation may have columns only on one line")
		case max(len(a.Message), len(a.RawDetails)) > maxAnnotationBytes || utf8.RuneCountInString(a.Title) > maxAnnotationTitle:
			return fmt.Errorf("an annotation's message may have %d bytes, and its title %d characters", maxAnnotationBytes, maxAnnotationTitle)
		}
	}
	return nil
}

func (s *Server) createCheckRun(q *request) reply {
	var update checkUpdate
	if !q.decode(&update) {
		return malformed()
	}
	if err := update.validate(true); err != nil {
		return invalid("Validation Failed: " + err.Error())
	}
	on := q.repo.store.commits[update.HeadSHA]
	if on == nil {
		return noCommit(update.HeadSHA)
	}
	run := q.repo.newCheckRun(on, s.self)
	run.apply(update, true)
	return jsonReply(http.StatusCreated, run.json())
}

func (q *request) checkRun() *checkRun {
	id := q.id("check_run_id")
	for _, runs := range q.repo.checkRuns {
		if run := find(runs, func(run *checkRun) bool { return run.ID == id }); run != nil {
			return run
		}
	}
	return nil
}

func (s *Server) updateCheckRun(q *request) reply {
	run := q.checkRun()
	var update checkUpdate
	switch {
	case run == nil:
		return notFound()
	case run.suite.app != s.self:
		return errorReply(http.StatusForbidden, "A check run can only be modified by the GitHub App that created it.")
	case !q.decode(&update):
		return malformed()
	}
	if err := update.validate(false); err != nil {
		return invalid("Validation Failed: " + err.Error())
	}
	run.apply(update, false)
	return jsonReply(http.StatusOK, run.json()).withHeader("Date", s.clock.now().Format(http.TimeFormat)) // before a story's next step
}

func (s *Server) getCheckRun(q *request) reply { return itemReply(q.checkRun(), (*checkRun).json) }

func (s *Server) listCheckRuns(q *request) reply {
	on := q.repo.resolve(q.params["ref"])
	if on == nil {
		return noCommit(q.params["ref"])
	}
	return listReply(q, "check_runs", filter(reversed(q.repo.checkRuns[on.id]), func(run *checkRun) bool {
		return q.wants("check_name", run.Name) && q.wants("status", run.Status) &&
			q.wants("app_id", strconv.FormatInt(run.suite.app.id, 10)) && (q.query("filter") == "all" || run.counts())
	}), (*checkRun).json)
}

func (s *Server) listAnnotations(q *request) reply {
	run := q.checkRun()
	if run == nil {
		return notFound()
	}
	return listReply(q, "", run.Annotations, func(a Annotation) object {
		return object{
			"path": a.Path, "start_line": a.StartLine, "end_line": a.EndLine,
			"start_column": orNull(a.StartColumn), "end_column": orNull(a.EndColumn),
			"annotation_level": a.Level, "title": orNull(a.Title), "message": a.Message, "raw_details": orNull(a.RawDetails),
			"blob_href": q.repo.htmlURL() + "/blob/" + run.suite.commit.id + "/" + a.Path,
		}
	})
}
