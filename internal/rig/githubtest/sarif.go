package githubtest

import (
	"encoding/json"
	"fmt"
)

const (
	sarifType       = "application/sarif+json"
	maxSARIFResults = 5000
)

// sarifLog is the subset of SARIF that code scanning gives back. What these
// types lack is dropped: invocations, snippets, suppressions and a tool's own
// properties.
type sarifLog struct {
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver     sarifComponent   `json:"driver"`
		Extensions []sarifComponent `json:"extensions,omitempty"`
	} `json:"tool"`
	AutomationDetails json.RawMessage `json:"automationDetails,omitempty"`
	Artifacts         []struct {
		Location json.RawMessage `json:"location,omitempty"`
	} `json:"artifacts,omitempty"`
	Results []sarifResult `json:"results,omitempty"` // reports differ on whether a clean analysis has the key
}

type sarifComponent struct {
	Name            string `json:"name"`
	Version         string `json:"version,omitempty"`
	SemanticVersion string `json:"semanticVersion,omitempty"`
	Rules           []struct {
		ID                   string          `json:"id"`
		Name                 string          `json:"name,omitempty"`
		ShortDescription     json.RawMessage `json:"shortDescription,omitempty"`
		DefaultConfiguration json.RawMessage `json:"defaultConfiguration,omitempty"`
		Properties           struct {
			Tags             []string        `json:"tags,omitempty"`
			Precision        string          `json:"precision,omitempty"`
			SecuritySeverity json.RawMessage `json:"security-severity,omitempty"`
		} `json:"properties,omitzero"`
	} `json:"rules,omitempty"`
}

type sarifResult struct {
	RuleID    string          `json:"ruleId,omitempty"`
	RuleIndex *int            `json:"ruleIndex,omitempty"`
	Rule      json.RawMessage `json:"rule,omitempty"`
	Level     string          `json:"level,omitempty"`
	Message   json.RawMessage `json:"message,omitempty"`
	Locations []struct {
		PhysicalLocation struct {
			ArtifactLocation json.RawMessage `json:"artifactLocation,omitempty"`
			Region           struct {
				StartLine   int `json:"startLine,omitempty"`
				EndLine     int `json:"endLine,omitempty"`
				StartColumn int `json:"startColumn,omitempty"`
				EndColumn   int `json:"endColumn,omitempty"`
			} `json:"region,omitzero"`
		} `json:"physicalLocation"`
	} `json:"locations,omitempty"`
	PartialFingerprints json.RawMessage `json:"partialFingerprints,omitempty"`
	Properties          struct {
		AlertNumber int    `json:"github/alertNumber"`
		AlertURL    string `json:"github/alertUrl"`
	} `json:"properties"`
}

// withAlerts cuts a run's results short and gives each its alert. One at the
// same place, or with the same fingerprints, keeps its number across analyses.
func (r *Repo) withAlerts(run sarifRun) sarifRun {
	if r.scanning.alerts == nil {
		r.scanning.alerts = map[string]int{}
	}
	alerts := r.scanning.alerts
	run.Results = append([]sarifResult{}, run.Results[:min(len(run.Results), maxSARIFResults)]...)
	for i := range run.Results {
		result := &run.Results[i]
		place := result.PartialFingerprints
		if place == nil {
			place = encode(result.Locations)
		}
		key := fmt.Sprintf("%q %q %s", run.Tool.Driver.Name, result.RuleID, place)
		if alerts[key] == 0 {
			alerts[key] = len(alerts) + 1
		}
		result.Properties.AlertNumber = alerts[key]
		result.Properties.AlertURL = fmt.Sprint(r.apiURL(), "/code-scanning/alerts/", alerts[key])
	}
	return run
}
