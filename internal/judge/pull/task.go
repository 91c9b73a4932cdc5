package pull

import (
	"slices"
	"strings"

	"exitcheck/checks"
)

// ChooseTask works out which of the contract's tasks a change is for. [checks.TaskHistory.Chosen] gives the answer.
func ChooseTask(claims Claims, tasks []string, seen Sightings) checks.TaskHistory {
	if claims.Given != "" {
		if id := findTask(tasks, claims.Given); id != "" {
			return checks.TaskHistory{Named: []string{id}}
		}
		return checks.TaskHistory{Unknown: []string{claims.Given}}
	}

	// A branch's name goes on naming a task after its file is deleted. That revokes the task, so it is unknown.
	all := claims.Tasks(slices.Concat(tasks, slices.DeleteFunc(seen.Of(SawTask), isIssue)))
	naming := checks.TaskHistory{Unknown: slices.DeleteFunc(all.Unknown, isIssue), Unseen: claims.Issues(), First: seen.FirstTask(tasks)}
	for _, id := range all.Named {
		if slices.Contains(tasks, id) {
			naming.Named = append(naming.Named, id)
		} else {
			naming.Unknown = append(naming.Unknown, id)
		}
	}
	return naming
}

// FirstTask returns the task that was named first. Correcting a mistyped
// name is no change of task, so only a task that exists, or once did, counts.
func (all Sightings) FirstTask(tasks []string) string {
	for _, s := range all {
		if s.Kind == SawTask {
			return s.Value
		} else if s.Kind == SawClaim && findTask(tasks, s.Value) != "" {
			return findTask(tasks, s.Value)
		}
	}
	return ""
}

// findTask returns the task with that ID in any letter case, or "".
func findTask(tasks []string, id string) string {
	if at := slices.IndexFunc(tasks, func(task string) bool { return strings.EqualFold(task, id) }); at >= 0 {
		return tasks[at]
	}
	return ""
}
