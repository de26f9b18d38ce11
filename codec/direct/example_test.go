package direct_test

import (
	"fmt"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec/direct"
)

func Example() {
	c := direct.New()

	result := &acp.ReadTextFileResponse{Content: "fmt.Println(\"hi\")\n"}
	buf, err := c.Append(nil, result)
	fmt.Println(string(buf), err)

	result.Meta = map[string]any{"done": make(chan int)}
	_, err = c.Append(buf[:0], result)
	fmt.Println(err)
	// Output:
	// {"content":"fmt.Println(\"hi\")\n"} <nil>
	// chan int has no JSON form
}
