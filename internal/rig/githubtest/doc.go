// Package githubtest is a stand-in GitHub for tests and the demo. It is never
// linked into exitcheck.
//
// It listens on loopback and looks like GitHub Enterprise: REST under /api/v3,
// git at /OWNER/NAME.git. A test tells a story and watches what the App does:
//
//	gh := githubtest.New(t)
//	repo := gh.Repo("acme/payments").Grant("write", "maintainer")
//	repo.Push("main", githubtest.Commit{Files: githubtest.Files{".github/exitcheck.yml": contract}})
//	gh.Install("acme")
//	// Start the server with gh.URL, githubtest.AppID, gh.PrivateKey() and gh.WebhookSecret().
//	gh.DeliverTo(server.URL + "/webhook")
//
//	pr := repo.Open(githubtest.Proposal{By: "agent[bot]", Files: githubtest.Files{"iban.go": code}})
//	pr.WaitCheck("in_progress")
//	pr.Run("ci.yml").Upload("reports", githubtest.Files{"unit.xml": report}).Complete("success")
//	pr.WaitCheck("action_required", "needs a person")
//	pr.Approve("maintainer", "")
//	pr.WaitCheck("success")
//	pr.Merge(githubtest.Squash, "maintainer")
//
// # Stories
//
//   - Accounts are made when first named. A login that ends in "[bot]" is a bot,
//     an empty one is [DefaultUser], and an owner is an organisation unless
//     [Server.User] has declared it. Nobody has a role until [Repo.Grant].
//   - A step returns when its deliveries have been answered. Those that the
//     App's own calls cause are sent in the background.
//   - Steps return no errors. One that could not happen on GitHub ends the story,
//     but roles and required checks stop nobody.
//   - To see what the App did, use [Repo.Check], [Repo.CheckHistory],
//     [Pull.Comments], [Pull.ReviewRequests] and [Server.Calls]. To wait for it,
//     use [Pull.WaitCheck] or [Server.Wait].
//
// # Browsers
//
// A browser can register the App from a manifest, install it, and sign in to it
// with [ClientID] and [ClientSecret], as whoever [Server.BrowseAs] names.
//
// # Time
//
// Timestamps have whole seconds, so the story has its own clock: each step is
// at least a second after the last, and nothing sleeps. The App's calls take no
// time. The clock is never behind the real one, and after n quick steps is n
// seconds ahead; the Date header shows it.
//
// A server that compares GitHub's times only with each other needs no more. One
// that compares them with its own should be given [Server.Now]. Where it cannot
// be, every step looks later than anything that the server has seen; with
// Options.Lag every step looks earlier, until [Server.Advance] passes the lag.
//
// JWTs, tokens, signed URLs and rate limits go by the real clock, as clients do.
//
// # Violations
//
// These fail the test when it ends: a call that app.yml has no permission for,
// an unknown route, a token sent to an artifact's signed URL, and a request or
// response that GitHub's description rejects. The description is
// ../shared/github/rest-subset.json beside the module; it may be absent unless
// EXITCHECK_TEST_ALL=1. To serve another route, add it to the table in routes.go.
//
// # Awkward on purpose
//
//   - A pull request's base.sha is stale, refs/pull/N/merge lags, and mergeable is
//     null at the first asking. An approval's commit_id moves with
//     [Pull.UpdateBranch].
//   - The newest check run created counts. A completed one cannot be reopened,
//     annotations append, an update replaces the output, and limits are in bytes.
//   - Runs and checks list no pull request from a fork. Two artifacts can share a
//     name, and an artifact need not be a zip.
//   - A renamed label leaves no event on its issues, and old events keep the old name.
//   - ETags vary by token, and a 304 has no Link header. A former name redirects.
//     A tag hides a branch of its name.
//
// # Faults
//
// [Server.Inject] breaks REST calls, git and downloads. [Server.Disrupt] and
// [Server.Hold] break deliveries. See also [Server.ExpireTokens], [Server.RefuseNewTokens], [Repo.StallSearch],
// [Server.SetWebhookSecret] and [Installation.Suspend]. Draws follow
// Options.Seed, so the same calls in the same order meet the same faults.
//
// # Left out
//
// GraphQL but for the App's own queries, a workflow's jobs unless [Run.Job] tells of them, check
// runs going stale, a commit's list of files, counts of lines, and all of a
// timeline but its issue events.
package githubtest
