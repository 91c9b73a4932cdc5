package git

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	peekTime     = 10 * time.Second
	maxPeekBytes = 1 << 20
)

var peekClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// peek returns the ids that the remote's refs with those prefixes have now, by name. It is
// git's ls-refs: one request on a kept connection, where a fetch takes two and three processes.
//
// It can only show that there is nothing to fetch. Whatever goes wrong, it reports
// false, and the fetch that follows either works or says why not.
func (r Remote) peek(ctx context.Context, prefixes []string) (ids map[string]string, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, peekTime)
	defer cancel()
	question := packet("command=ls-refs") + "0001"
	for _, prefix := range prefixes {
		question += packet("ref-prefix " + prefix)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL+"/git-upload-pack", strings.NewReader(question+"0000"))
	if err != nil {
		return nil, false
	}
	request.Header.Set("Content-Type", "application/x-git-upload-pack-request")
	request.Header.Set("Git-Protocol", "version=2")
	if r.Token != nil {
		token, err := r.Token(ctx)
		if err != nil {
			return nil, false
		}
		request.SetBasicAuth(tokenUser, token)
	}
	response, err := peekClient.Do(request)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxPeekBytes))
	if err != nil || response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "application/x-git-upload-pack-result" {
		return nil, false
	}
	return parseRefs(string(answer))
}

// packet puts a line's length before it, in four hexadecimal digits that count themselves.
func packet(line string) string { return fmt.Sprintf("%04x%s\n", len(line)+5, line) }

// parseRefs takes only a whole answer, which an empty packet ends.
func parseRefs(answer string) (ids map[string]string, ok bool) {
	ids = map[string]string{}
	for answer != "0000" {
		length, err := strconv.ParseUint(answer[:min(len(answer), 4)], 16, 16)
		if err != nil || length <= 4 || int(length) > len(answer) {
			return nil, false
		}
		id, name, _ := strings.Cut(strings.TrimSuffix(answer[4:length], "\n"), " ")
		if !formatSHA1.isID(id) || !isRefName(name) {
			return nil, false
		}
		ids[name], answer = id, answer[length:]
	}
	return ids, true
}

// heldTips returns the branches' present tips, if the mirror already holds them all.
// The same request shows which of the commits have no trace.
func (m *Mirror) heldTips(ctx context.Context, branches, commits []string) (tips map[string]string, ok bool) {
	if len(m.store.view().Tips) == 0 {
		return nil, false
	}
	var refs []string
	for _, branch := range branches {
		refs = append(refs, localBranches+branch)
	}
	for _, commit := range commits {
		refs = append(refs, traceRefs+commit)
	}
	ids, answered := m.remote.peek(ctx, refs)
	for _, commit := range commits {
		if answered && ids[traceRefs+commit] == "" {
			m.untraced.Store(commit, true)
		}
	}
	tips = map[string]string{}
	for i, branch := range branches {
		if tips[branch] = ids[refs[i]]; !slices.Contains(m.store.view().Tips, tips[branch]) {
			return nil, false
		}
	}
	return tips, true
}
