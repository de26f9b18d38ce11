//go:build go1.27 && goexperiment.jsonv2

package jsonv2_test

import (
	"fmt"

	"github.com/acp-bench/acp-bench/codec/jsonv2"
)

func Example() {
	frame, err := jsonv2.New().Append([]byte("result: "), map[string]any{"text": "a<b"})
	fmt.Println(string(frame), err)
	// Output: result: {"text":"a<b"} <nil>
}
