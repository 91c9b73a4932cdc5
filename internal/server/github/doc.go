// Package github is the only code that calls GitHub. It returns plain structs
// of its own, and errors that say what to do next.
//
//	app, err := github.NewApp(github.Config{AppID: id, PrivateKey: pem})
//	repo := app.Installation(installationID).Repo("acme", "payments")
//	pull, err := repo.Pull(ctx, 7)
//
// Calls go through go-github's methods, unless a comment says why they cannot.
// The transport beneath them keeps these rules for every call:
//
//   - A request has a time-out. A download may take long, but may not stall.
//   - A list is read to its end, or is an error.
//   - A read is conditional, so what has not changed costs no rate limit.
//     Nothing is answered from the cache without asking GitHub.
//   - A read is tried three times on a 5xx or a network error. A write is sent
//     again only if it cannot have been applied; otherwise see [Uncertain].
//   - A token that GitHub refuses is replaced, once.
//   - A redirect is followed with the same method, and only on GitHub's host.
//   - A rate limit is a [*RateLimited]. Until it ends, that installation's calls
//     fail at once, and other installations go on. Nothing sleeps through it.
//   - A permanent error is one of the Err values or a
//     [*TooLarge]. Any other error is worth another try later.
//   - Names are escaped, and no error holds a token or a signed URL.
//
// Everything is safe for concurrent use.
package github
