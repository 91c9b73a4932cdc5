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

func limitRows(b bench) []row {
	judge := b.tested(2_000_000)
	now, before := judge(b)(), judge(b.released())()
	return []row{under("Memory for 2,000,000 tests and their baseline, beside "+lastRelease, now.peak, before.peak, 1<<30)}
}
