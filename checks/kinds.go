package checks

import (
	"context"
	"encoding/json"

	strictjson "github.com/go-json-experiment/json"

	"exitcheck/contract"
)

// A rule is one kind of condition with its settings. F is the facts that it needs.
type rule[F any] interface {
	project(context.Context, *reader) (F, error)
	decide(F, inputs) assessment
}

// A kind is what a contract can ask for under one key, such as "scope".
type kind struct {
	name    string // in the summary, unless the contract gives another
	compile func(*declaration) (rule[json.RawMessage], error)
}

var kinds = map[string]kind{}

// register adds a kind of condition, from the init function of its file. R is its settings, and F its facts.
// The settings' prepare method checks them, and says in the declaration what the condition needs.
func register[R, F any, P interface {
	*R
	rule[F]
	prepare(*declaration) error
}](key, name string) {
	contract.RegisterKind(key)
	kinds[key] = kind{name, func(d *declaration) (rule[json.RawMessage], error) {
		settings := new(R)
		if err := contract.Decode(d.Condition, settings); err != nil {
			return nil, err
		}
		return jsonRule[F]{P(settings)}, P(settings).prepare(d)
	}}
}

// jsonRule passes a rule's facts through JSON, so that the first decision and
// every replay see exactly the same. Secrets are masked on the way.
type jsonRule[F any] struct{ rule rule[F] }

func (s jsonRule[F]) project(ctx context.Context, r *reader) (json.RawMessage, error) {
	facts, err := s.rule.project(ctx, r)
	if err != nil {
		return nil, err
	}
	return maskFacts(r.mask, facts, s.decide)
}

func (s jsonRule[F]) decide(raw json.RawMessage, sc inputs) assessment {
	var facts *F
	if err := strictjson.Unmarshal(raw, &facts); err != nil || facts == nil {
		return assessment{findings: []Finding{{Status: Escalated, Subject: "projection", Message: "holds no facts for this condition"}}}
	}
	return s.rule.decide(*facts, sc)
}
