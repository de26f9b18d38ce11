//go:build !purego

package escape

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

//go:noescape
func copyPlainAVX2(dst, src *byte, n int) int

//go:noescape
func expandAVX2(dst *byte, room int, src *byte, n int) (written int, ascii, complete bool)

//go:noescape
func verbatimUTF8AVX2(src *byte, n int) bool

func copyPlain(out []byte, s string) int {
	if !useAVX2 {
		return copyPlainPortable(out, s)
	}
	return copyPlainAVX2(unsafe.SliceData(out), unsafe.StringData(s), len(s))
}

func expand(out []byte, s string) (written int, ascii, complete bool) {
	if !useAVX2 {
		return expandPortable(out, s)
	}
	return expandAVX2(unsafe.SliceData(out), len(out), unsafe.StringData(s), len(s))
}

func verbatimUTF8(s string) bool {
	if !useAVX2 {
		return verbatimUTF8Portable(s)
	}
	return verbatimUTF8AVX2(unsafe.StringData(s), len(s))
}
