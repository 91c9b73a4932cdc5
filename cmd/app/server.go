package main

type serverCommands struct {
	Serve serveCommand `cmd:"" help:"Run the GitHub App."`
	auditCommands
	doctorCommands
	backupCommands
}
