package ledger

// For the tests, which are outside the package because the server imports it.
var (
	WaitSetting = waitSetting
	Cell        = csvCell
)

const Patience = mergeWait
