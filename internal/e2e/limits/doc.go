// Package limits has only tests: that the peer keeps to its limits on every
// transport, in a child process whose peak memory is measured, and a soak.
//
// ACP_BENCH_FULL=1 adds the tests that move hundreds of megabytes.
// ACP_BENCH_SOAK sets the number of requests in the soak.
package limits
