// Package faulttest holds no code, only the tests that nothing is lost: through missed deliveries,
// GitHub's bad days, crashes, backups and upgrades.
//
// The proof drives the built binary, and runs at full size with
//
//	go test ./internal/rig/faulttest -run TestEveryPullRequest -pulls 500 -seed 1 -timeout 2h -v
//
// A release leaves the fixtures that later ones must open with
//
//	go test ./internal/rig/faulttest -run TestWriteFixtures -write-fixtures NAME
package faulttest
