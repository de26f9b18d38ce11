//go:build unix

package jsonscan

import (
	"math/rand/v2"
	"testing"

	"github.com/acp-bench/acp-bench/internal/e2e/guardpage"
)

func TestSkipStringStaysInsideItsInput(t *testing.T) {
	memory := guardpage.Map(t, 1<<10)
	r := rand.New(rand.NewPCG(5, 6))
	for n := range 200 {
		for range 30 {
			data := randomString(r, n)
			for _, guarded := range guardpage.Ends(memory, len(data)) {
				copy(guarded, data)
				checkSkipString(t, guarded)
			}
		}
	}
}
