// Package strategies holds what the four strategies share: their tests, and a
// copy of their code. The strategies themselves are in its subdirectories.
package strategies

import "embed"

// Source is the strategies' code, from which reports count lines and check
// sites. The names and contents of its files may change.
//
//go:embed */*.go
var Source embed.FS
