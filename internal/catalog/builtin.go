// Package catalog finds the built-in strategies and codecs by the names that
// the package matrix gives them.
package catalog

import (
	"fmt"
	"runtime"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/direct"
	"github.com/acp-bench/acp-bench/internal/catalog/reference"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/strategies/persite"
	"github.com/acp-bench/acp-bench/strategies/single"
	"github.com/acp-bench/acp-bench/strategies/typed"
)

var strategies = map[string]peer.Strategy{
	"gate":           gate.Strategy{},
	"persite":        persite.Strategy{},
	"single":         single.Strategy{},
	"typed":          typed.Strategy{},
	matrix.Unchecked: reference.Unchecked{},
	matrix.Floor:     reference.Unchecked{},
}

var codecs = map[string]func() codec.Codec{
	"std":    codec.Std,
	"goccy":  codec.Goccy,
	"sonic":  codec.Sonic,
	"direct": direct.New,
}

// Lookup returns a contender's parts. The floor has its own codec, whatever c says.
func Lookup(c matrix.Contender) (peer.Strategy, codec.Codec, error) {
	strategy, newCodec := strategies[c.Strategy], codecs[c.Codec]
	switch {
	case c.Strategy == matrix.Floor:
		return strategy, reference.Floor{}, nil
	case strategy == nil || newCodec == nil:
		return nil, nil, fmt.Errorf("no built-in contender is named %s", c)
	}
	return strategy, newCodec(), Unavailable(c.Codec)
}

// Unavailable says why a codec cannot run under its own name here, or returns nil.
func Unavailable(name string) error {
	if name == "sonic" && !codec.SonicNative() {
		return fmt.Errorf("sonic would fall back to encoding/json on %s with %s", runtime.GOARCH, runtime.Version())
	}
	return nil
}
