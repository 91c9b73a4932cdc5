package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// CommonDir returns the clone's .git folder, which all its working trees share.
func (l *Local) CommonDir() string { return l.commonDir }

// Ignored returns those of the paths that the user's rules ignore, whether or not they are tracked.
func (l *Local) Ignored(ctx context.Context, paths []string) ([]string, error) {
	// The index is left unread, which is most of the time in a large repository.
	cmd := l.inClone("-c", "core.fsmonitor=false", "check-ignore", "--no-index", "-z", "--stdin")
	cmd.asUser, cmd.dir, cmd.variables = true, l.top, append(cmd.variables, "GIT_WORK_TREE="+l.top)
	var literal []string
	for _, path := range paths {
		literal = append(literal, "./"+path) // a leading colon would be magic
	}
	cmd.stdin = terminated(literal, "\x00")
	output, err := cmd.output(ctx)
	if err != nil && !saidNo(err) {
		return nil, err
	}
	ignored := records(output)
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return ignored, nil
}

// PushTrace stores a trace in the clone, under the ref for a head, and pushes that
// ref in place of any earlier one. The remote, if empty, is where the head's branch
// is pushed. It is the one command that runs with the user's credentials.
func (l *Local) PushTrace(ctx context.Context, remote string, head Ref, trace []byte) (ref string, err error) {
	if err := l.format.check([]string{head.Commit}); err != nil {
		return "", err
	}
	git := func(input string, args ...string) (string, error) {
		output, err := command{
			args: args, dir: cmp.Or(l.top, l.gitDir), stdin: strings.NewReader(input), asUser: true,
			variables: append(credentialVariables(), "GIT_DIR="+l.gitDir),
		}.output(ctx)
		return strings.TrimSpace(output), err
	}
	blob, err := git(string(trace), "hash-object", "-w", "--stdin")
	if err != nil {
		return "", err
	}
	tree, err := git(fmt.Sprintf("100644 blob %s\t%s\n", blob, traceFile), "mktree")
	if err != nil {
		return "", err
	}
	// A fixed author and time make the same trace the same commit.
	body := fmt.Sprintf("tree %s\nauthor %s\ncommitter %[2]s\n\nTrace of %s\n", tree, "Exitcheck <exitcheck@invalid> 1 +0000", head.Commit)
	commit, err := git(body, "hash-object", "-w", "-t", "commit", "--stdin")
	if err != nil {
		return "", err
	}
	ref = traceRefs + head.Commit
	if _, err := git("", "update-ref", ref, commit); err != nil {
		return "", err
	}
	for _, key := range []string{"branch." + head.Branch + ".pushRemote", "remote.pushDefault", "branch." + head.Branch + ".remote"} {
		if remote == "" {
			remote, _ = git("", "config", "--get", key) // it fails for a key that is not set
			remote = strings.TrimPrefix(remote, ".")    // a branch that tracks a local one has no remote
		}
	}
	// The pre-push hook is skipped so that it can run this itself.
	_, err = git("", "push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", cmp.Or(remote, "origin"), "+"+ref+":"+ref)
	return ref, err
}

// credentialVariables are the user's variables that say how to reach a remote.
func credentialVariables() []string {
	prefixes := []string{"GIT_SSH", "GIT_ASKPASS", "SSH_ASKPASS", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_", "GIT_CONFIG_", "GIT_TERMINAL_PROMPT", "GIT_EXEC_PATH", "GIT_ALLOW_PROTOCOL"}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
}
