package main

func startRows(b bench) []row {
	version := func(build bench) func() usage {
		return func() usage {
			_, used := b.timed("", b.program(build.binary), "version")
			return used
		}
	}
	now, before := race(version(b), version(b.released()))
	return []row{fraction("Starting the binary, beside "+lastRelease, now.wall, before.wall, 2)}
}

func testRows(b bench) []row {
	judge := b.tested(100_000)
	now, before := race(judge(b), judge(b.released()))
	return []row{fraction("100,000 tests, beside "+lastRelease, now.wall, before.wall, 3)}
}
