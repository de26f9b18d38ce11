//go:build unix

package escape

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/e2e/guardpage"
)

func TestStaysInsideItsBuffers(t *testing.T) {
	source, destination := guardpage.Map(t, 2*chunkSize), guardpage.Map(t, 14*chunkSize)
	try := func(text string, rooms ...int) {
		want := reference(text)
		for _, src := range guardpage.Ends(source, len(text)) {
			s := unsafe.String(unsafe.SliceData(src), copy(src, text))
			require.Equal(t, utf8.ValidString(text), ValidUTF8(src))
			for _, room := range rooms {
				for _, dst := range guardpage.Ends(destination, room) {
					if got := AppendQuoted(dst[:0], s); !sameText(got, want) {
						t.Fatalf("%q with room for %d\n got %s\nwant %s", text, room, got, want)
					}
				}
			}
		}
	}

	r := rand.New(rand.NewPCG(7, 8))
	for k := range kinds {
		for _, base := range []int{0, chunkSize - 100} {
			for n := base; n < base+300; n++ {
				text := randomText(r, kinds[:k+1], n)
				exact := len(reference(text))
				try(text, n+2, exact, exact+r.IntN(256))
			}
		}
	}

	// The texts that write the most, against every amount of room.
	for _, c := range []string{"\n", "\x1b\n", "\x1b", "\xff"} {
		for _, n := range []int{31, 32, 33, 64} {
			for room := range 6*n + 256 {
				try(strings.Repeat(c, n)[:n], room)
			}
		}
	}
}
