package report

// The names of the App's check runs. Only the first can be required, so a pass against a branch that is not guarded opens nothing.
const (
	RequiredCheck = "exitcheck"
	PreviewCheck  = "exitcheck (preview)"
)
