// Package direct is a codec with encoders of its own for the types of ACP.
package direct

import "github.com/acp-bench/acp-bench/codec"

// New returns the codec.
func New() codec.Codec { return direct{codec.Std()} }

type direct struct{ codec.Codec }

func (direct) Name() string { return "direct" }
