// Package conformance is the suite that a peer must pass before it is timed. Each
// case is a way to break one promise: every request gets exactly one valid reply,
// with its id unchanged, and the next request is still answered.
//
// The suite has two sides. [Check] starts a subject as a child process and judges
// its replies; [Handler] acts out the cases inside a subject written in Go. To run
// it on a strategy from a test, see the package conformancetest.
package conformance
