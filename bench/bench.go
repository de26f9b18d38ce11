// Package bench makes your own program into acp-bench, with all of its commands, so
// that your result types are checked and timed under every strategy. See [Main].
//
// Its benchmarks run acp-bench's cells under go test, by the names that
// "acp-bench run" gives them:
//
//	go test -bench 'Respond/path=encode/shape=file/size=1MB' -count 10 ./bench
//	go test -bench . ./bench -preset full
//
// That suits go test's profiling flags, and a cross-check of run. It takes its samples
// one after another, so on a noisy machine run's paired samples are the ones to
// compare. Here too, only a contender that has just passed the suite is timed.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/cli"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/peer"
)

// Config is what a program adds to acp-bench. Each name is up to 64 lower-case
// letters, digits, hyphens and underscores, and differs from the built-in ones.
type Config struct {
	// Shapes are timed in place of the built-in shapes, unless --shape says otherwise.
	Shapes []Shape
	// Strategies and Codecs join the built-in ones, and must pass the same suite.
	Strategies []Strategy
	Codecs     []codec.Codec
}

// A Shape is a kind of result, held in your own types.
type Shape struct {
	Name string
	// New returns a result of about size bytes as JSON. The size names the cell, and rates
	// use the real length. The right reply is what encoding/json makes of the value.
	//
	// The content should vary with seed, since a processor learns a payload that repeats,
	// and with little else, since each contender calls New in a process of its own.
	New func(size int, seed uint64) any
}

// A Strategy is a design of your own, under its name.
type Strategy struct {
	Name   string
	Design peer.Strategy
}

// Main runs the command that the program's arguments name, and exits. The program
// starts itself again as each contender, so it must write nothing to standard output
// before it calls Main.
func Main(cfg Config) {
	cat, err := cfg.catalog()
	if err != nil {
		os.Exit(refuse(os.Stderr, err))
	}
	cli.Main(cat)
}

// Run runs the command that args name, and returns its exit status. A command that
// checks or times starts the program again, which must then call [Main] with cfg.
func Run(ctx context.Context, cfg Config, args []string, stdout, stderr io.Writer) int {
	cat, err := cfg.catalog()
	if err != nil {
		return refuse(stderr, err)
	}
	return cli.Execute(ctx, cat, args, stdout, stderr)
}

func refuse(stderr io.Writer, err error) (status int) {
	fmt.Fprintln(stderr, "acp-bench: bench.Config:", err)
	return 2
}

func (cfg Config) catalog() (catalog.Catalog, error) {
	cat := catalog.Builtin
	for _, s := range cfg.Shapes {
		if err := vet("shape", matrix.Shape(s.Name), cat.Axes().Shapes); err != nil {
			return cat, err
		}
		if strings.HasPrefix(s.Name, traffic.ShapePrefix) {
			return cat, fmt.Errorf("shape %q: names that begin %q are for recorded traffic", s.Name, traffic.ShapePrefix)
		}
		if s.New == nil {
			return cat, fmt.Errorf("shape %q has no New", s.Name)
		}
		cat.Shapes = append(slices.Clip(cat.Shapes), payloads.Shape{Name: matrix.Shape(s.Name), Words: "your own type", New: s.New})
	}
	for _, s := range cfg.Strategies {
		if err := vet("strategy", s.Name, append(cat.Axes().Strategies, matrix.References...)); err != nil {
			return cat, err
		}
		if s.Design == nil {
			return cat, fmt.Errorf("strategy %q has no Design", s.Name)
		}
		cat.Strategies = append(slices.Clip(cat.Strategies), catalog.Strategy{Name: s.Name, Design: s.Design})
	}
	for _, c := range cfg.Codecs {
		if c == nil {
			return cat, errors.New("a codec is nil")
		}
		if err := vet("codec", c.Name(), append(cat.Axes().Codecs, matrix.OwnCodec, matrix.NoCodec)); err != nil {
			return cat, err
		}
		cat.Codecs = append(slices.Clip(cat.Codecs), catalog.Codec{Name: c.Name(), New: func() codec.Codec { return c }})
	}
	return cat, nil
}

// A name goes into flags, file names and the names of benchmarks.
var nameSyntax = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

func vet[Name ~string](axis string, name Name, taken []Name) error {
	switch {
	case !nameSyntax.MatchString(string(name)):
		return fmt.Errorf("%q cannot name a %s; use up to 64 lower-case letters, digits, - and _", name, axis)
	case slices.Contains(taken, name):
		return fmt.Errorf("there is already a %s named %q; choose another name", axis, name)
	}
	return nil
}
