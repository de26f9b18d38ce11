//go:build !purego

package jsonscan

import "golang.org/x/sys/cpu"

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

const (
	blockSize = 32
	// chunkSize bounds a call of assembly, which the scheduler cannot preempt.
	chunkSize = 16 << 10
)

// skipBlocks passes over the valid text of a string, in whole blocks of the
// n >= blockSize bytes at text. It returns the offset of the closing quote or,
// failing that, of a place no later than any fault and not inside an escape.
//
//go:noescape
func skipBlocks(text *byte, n int) int

func skipString(data []byte, i int) int {
	i++
	if !useAVX2 || len(data)-i < blockSize {
		return skipText(data, i)
	}
	n := skipBlocks(&data[i], min(len(data)-i, chunkSize))
	if i += n; at(data, i) == '"' {
		return i + 1
	}
	if n < chunkSize-blockSize {
		return skipText(data, i)
	}
	return skipLongText(data, i)
}

// skipLongText goes on after a whole chunk.
func skipLongText(data []byte, i int) int {
	for len(data)-i >= blockSize {
		n := skipChunk(data[i:])
		if i += n; n < chunkSize-blockSize {
			break
		}
	}
	return skipText(data, i)
}

// skipChunk is a call of its own so that the goroutine can be preempted there.
//
//go:noinline
func skipChunk(text []byte) int { return skipBlocks(&text[0], min(len(text), chunkSize)) }

// Classes of bytes, one to a bit. Each is all the pairings of some high
// nibbles with some low ones, so that two lookups and an AND find it.
const (
	escapeLetters = 0x0F // the classes of what may follow a backslash
	hexDigits     = 0x70
)

var classes = [...]string{`"/`, `\`, "bfn", "rtu", "0123456789", "ABCDEF", "abcdef"}

// vectors holds what the assembly reads, at offsets that it takes from go_asm.h.
var vectors = newVectors()

var _ = &vectors // linters do not read assembly

type vectorSet struct {
	byHigh, byLow [blockSize]byte // classes by nibble, once for each half of a register

	quote, backslash, u, lastControl, lowNibble, letterMask, hexMask [blockSize]byte
}

func newVectors() (v vectorSet) {
	for i := range blockSize {
		v.quote[i], v.backslash[i], v.u[i], v.lastControl[i] = '"', '\\', 'u', 0x1F
		v.lowNibble[i], v.letterMask[i], v.hexMask[i] = 0x0F, escapeLetters, hexDigits
	}
	for bit, class := range classes {
		for _, c := range []byte(class) {
			for _, half := range []byte{0, 16} {
				v.byHigh[half+c>>4] |= 1 << bit
				v.byLow[half+c&15] |= 1 << bit
			}
		}
	}
	return v
}
