// Package subject turns a strategy and a codec into a program that acp-bench can
// check and time on every path. The program is also a small ACP agent.
//
// docs/your-sdk.md specifies the methods that it serves.
package subject

import (
	"context"
	"fmt"
	"os"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/serve"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// Config is what a subject is made of.
type Config struct {
	// Name and Version introduce the subject in results.
	Name, Version string
	// Strategy is the design under test, or single if nil.
	Strategy peer.Strategy
	// Codec is [codec.Std] if nil.
	Codec codec.Codec
}

// Main serves on standard input and output until the input ends, then exits.
func Main(cfg Config) {
	if err := Serve(context.Background(), transport.Stdio(), cfg); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", cfg.Name, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Serve serves on t until its input or ctx ends. It logs to standard error.
// While it is being timed it changes the runtime's settings, so it is best left
// a process of its own.
func Serve(ctx context.Context, t peer.Transport, cfg Config) error {
	program := serve.Program{Name: cfg.Name, Version: cfg.Version, Strategy: cfg.Strategy, Codec: cfg.Codec}
	return program.Serve(ctx, t)
}
