package server_test

import (
	"strings"
	"testing"
)

func TestAnAPIDescriptionThatWasReadBeforeStillShowsEachChange(t *testing.T) {
	const (
		spec   = "openapi: 3.0.3\ninfo: {title: Pay, version: '1'}\npaths:\n  /pay: {get: {parameters: [$ref: 'amount.yml'], responses: {'200': {description: Paid}}}}\n"
		amount = "{name: amount, in: query, required: false, schema: {type: integer}}\n"
	)
	w, repo := start(t, "version: 1\nconditions: [api: {spec: api/openapi.yml}]\n")
	repo.Push("main", commit{Files: files{"api/openapi.yml": spec, "api/amount.yml": amount}})
	for range 2 {
		stays(t, w, repo.Open(inScope()), "success", "unchanged")
	}
	stays(t, w, repo.Open(proposal{By: agent, Files: files{"api/amount.yml": strings.Replace(amount, "false", "true", 1)}}), "failure", "GET /pay")
	repo.Push("main", commit{Delete: []string{"api/amount.yml"}})
	unreadable := repo.Open(inScope())
	w.Settle()
	neverPassed(t, repo, unreadable.Head())
}
