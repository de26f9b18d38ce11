package direct_test

import (
	"errors"
	"flag"
	_ "unsafe" // for go:linkname
)

// goccy asks the processor about AVX2 itself, and has no setting for it. Without
// this flag, a benchmark with AVX2 off would time scalar code against vector code.
func init() {
	flag.BoolFunc("goccy.noavx2", "keep goccy from using AVX2", func(string) error {
		if !goccyHasAVX2 || !goccyHasEscapeLoop {
			return errors.New("the processor has no AVX2, or goccy has renamed its variables")
		}
		goccyHasAVX2, goccyHasEscapeLoop = false, false
		return nil
	})
}

//go:linkname goccyHasAVX2 github.com/goccy/go-json/internal/runtime.HasAVX2
var goccyHasAVX2 bool

//go:linkname goccyHasEscapeLoop github.com/goccy/go-json/internal/jsonstring.hasEscapeLoop
var goccyHasEscapeLoop bool
