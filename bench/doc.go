// Package bench runs acp-bench's cells as ordinary Go benchmarks, under the
// names that "acp-bench run" gives them:
//
//	go test -bench . ./bench
//	go test -bench 'Respond/path=encode/shape=file/size=1MB' -count 10 ./bench
//	go test -bench . ./bench -preset full
//
// That suits a quick look, go test's profiling flags, and a cross-check of run.
// It takes its samples one after another, so on a noisy machine run's paired
// samples are the ones to compare. Here too, only a contender that has just
// passed the suite is timed.
package bench
