// Command acp-bench checks, times and compares the ways in which an Agent
// Client Protocol peer can encode its responses.
package main

import (
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/cli"
)

func main() { cli.Main(catalog.Builtin) }
