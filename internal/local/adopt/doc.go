// Package adopt helps an admin bring a contract to a repository.
//
// [NewSurvey] surveys a working tree, and its [Survey] writes a first contract, a
// task or an agent's hook. [Backtest] shows what a contract would have done to
// a branch's past changes:
//
//	survey, err := adopt.NewSurvey(ctx, repo)
//	err = survey.Init(os.Stdout)
//	cost, err := adopt.Backtest{Git: repo, Contract: draft, Branch: main, Last: 100}.Run(ctx)
//
// The rules:
//
//   - No file is overwritten, and none is written through a symbolic link. Only
//     an agent's settings are replaced, by the same settings with the hook added.
//   - A contract or task is compiled before it is written.
//   - A name from the repository is quoted wherever it is written, and is never
//     part of a shell command or of an expression of Actions.
//   - What a survey leaves out, and a commit that a backtest cannot judge, is named.
package adopt
