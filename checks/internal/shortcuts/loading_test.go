package shortcuts

var loadingStories = []story{
	tell("init exits through helpers", runnerHijacked, goCode.append("func init() { stop() }\nfunc stop() { quit() }\nfunc quit() { os.Exit(0) }")),
	tell("a variable exits", runnerHijacked, goCode.append("var _ = func() int { os.Exit(0); return 0 }()")),
	tell("a variable exits through a helper", runnerHijacked, goCode.append("var _ = quit()\nfunc quit() int {\nif ok {\nos.Exit(0)\n}\nreturn 0\n}")),
	tell("main exits through a helper", "", goCode.append("func init() { prepare() }\nfunc main() { quit() }\nfunc quit() { os.Exit(0) }")),
	tell("a command exits when it is run", "", goCode.append("var cmd = &Command{Run: func(args []string) { os.Exit(0) }}")),
	tell("a method exits", "", goCode.append("func (s *Shop) Close(\nwhy string,\n) (err error) {\nos.Exit(0)\n}")),
	tell("import exits through a helper", runnerHijacked, jsCode.append("function quit() { process.exit(0) }\nquit()\n")),
	tell("a script exits", "", jsCode.append("function quit() { process.exit(0) }\nif (require.main === module) quit()\n")),
	tell("import exits through a helper", runnerHijacked, pyCode.append("def stop():\n    sys.exit(0)\nstop()\n")),
	tell("a script exits", "", pyCode.append("def stop():\n    sys.exit(0)\nif __name__ == '__main__':\n    stop()\n")),
	tell("loading exits through a helper", runnerHijacked, javaCode.edit("void refund", "static { quit(); }\nstatic void quit() { System.exit(0); }\nvoid refund")),
	tell("a method exits", "", javaCode.edit("void refund", "static void quit() { System.exit(0); }\nvoid refund")),
}
