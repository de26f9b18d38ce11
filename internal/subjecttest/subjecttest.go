// Package subjecttest lets a test binary stand in for "acp-bench serve", so that
// tests have real child processes without building one.
package subjecttest

import (
	"flag"
	"log"
	"os"

	"github.com/acp-bench/acp-bench/internal/builtin"
	"github.com/acp-bench/acp-bench/internal/matrix"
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
	_ = flags.Parse(os.Args[2:]) // it exits on an error

	strategy, codec, err := builtin.Lookup(c)
	if err != nil {
		log.Fatal(err)
	}
	subject.Main(subject.Config{Name: c.String(), Strategy: strategy, Codec: codec})
}
