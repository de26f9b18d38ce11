package sonic_test

import (
	"fmt"

	"github.com/acp-bench/acp-bench/codec/sonic"
)

func Example() {
	frame, err := sonic.New().Append([]byte("result: "), map[string]any{"text": "a<b"})
	fmt.Println(string(frame), err)
	// Output: result: {"text":"a<b"} <nil>
}
