package suite

// The parts that staged cases examine, for a test's subject to break.
var (
	Connect  = &connect
	Dispatch = &dispatch
	Logged   = &logged
)
