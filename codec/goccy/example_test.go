package goccy_test

import (
	"fmt"

	"github.com/acp-bench/acp-bench/codec/goccy"
)

func Example() {
	frame, err := goccy.New().Append([]byte("result: "), map[string]any{"text": "a<b"})
	fmt.Println(string(frame), err)
	// Output: result: {"text":"a<b"} <nil>
}
