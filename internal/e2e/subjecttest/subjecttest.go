// Package subjecttest lets a test binary stand in for "acp-bench serve", so that
// tests have real child processes without building one.
package subjecttest

import (
	"flag"
	"log"
	"os"
	"testing"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/subject"
)

// ServeIfAsked is for TestMain. If the binary was started with the command of a
// built-in contender, it serves and exits.
func ServeIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != "serve" {
		return
	}
	var c matrix.Contender
	flags := flag.NewFlagSet("serve", flag.ExitOnError)
	flags.StringVar(&c.Strategy, "strategy", "single", "")
	flags.StringVar(&c.Codec, "codec", "std", "")
	fault := flags.String("fault", "", "")
	_ = flags.Parse(os.Args[2:]) // it exits on an error

	strategy, codec, err := catalog.Builtin.Lookup(c)
	if err != nil {
		log.Fatal(err)
	}
	if Fault(*fault) == CoarseClock {
		CoarsenClock()
	} else if *fault != "" {
		strategy = &faulty{Strategy: strategy, fault: Fault(*fault)}
	}
	subject.Main(subject.Config{Name: c.String(), Strategy: strategy, Codec: codec})
}

// NeedTiming skips a test that times the test binary, if that would be refused.
func NeedTiming(t testing.TB) {
	t.Helper()
	if kind := host.Instrumented(); kind != "" {
		t.Skipf("a %s build is never timed", kind)
	}
}

const fewPayloads = 3

// Task returns the task of a generated cell, with only a few payloads.
func Task(t testing.TB, path matrix.Path, shape matrix.Shape, size matrix.Size) *measure.Task {
	t.Helper()
	task := &measure.Task{Cell: matrix.Cell{Path: path, Shape: shape, Size: size}}
	for seed := range uint64(fewPayloads) {
		payload, err := payloads.Generate(shape, size, 1+seed)
		if err != nil {
			t.Fatal(err)
		}
		task.Payloads = append(task.Payloads, payload)
	}
	return task
}
