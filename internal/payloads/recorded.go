package payloads

import (
	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsondiff"
)

// Typed reports whether ACP has a type to hold p in.
func (p Payload) Typed() bool { return acp.NewResult(p.Method) != nil }

// Survives reports whether p is still itself once it is held and encoded.
func (p Payload) Survives() bool {
	value, err := p.Value()
	if err != nil {
		return false
	}
	encoded, err := codec.Std().Append(nil, value)
	return err == nil && jsondiff.Compare("", p.JSON, encoded) == nil
}
