// Package adopt helps an admin bring a contract to a repository.
//
// [NewSurvey] surveys a working tree, and its [Survey] writes a first contract, a
// task or an agent's hook. [Backtest] shows what a contract would have done to
// a branch's past changes:
//
//	survey, err := adopt.NewSurvey(ctx, repo)
//	said, err := survey.Init(ctx, false)
//	cost, err := adopt.Backtest{Git: repo, Contract: draft, Branch: main, Last: 100}.Run(ctx)
//
// The rules:
//
//   - No contract is overwritten, and no file is written through a symbolic link.
//     A workflow or an agent's settings are only added to, and only on request.
//   - Tests are run as the repository's CI runs them, and no more often, but for
//     the crossed runs. Commands are read and followed, and never run.
//   - Evidence is read off the edited workflow, so a condition is written only if
//     a job uploads what it needs, and a second run finds nothing to edit.
//   - A contract or task is compiled before it is written.
//   - A name from the repository is quoted wherever it is written, and is never
//     part of a shell command or of an expression of Actions.
//   - What a survey leaves out, and a commit that a backtest cannot judge, is named.
package adopt
