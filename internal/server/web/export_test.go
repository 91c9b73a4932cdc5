package web

// HandlerAt is Handler with a clock of the test's.
var HandlerAt = handler
