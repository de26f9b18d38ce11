//go:build !amd64 || purego

package escape

func copyPlain(out []byte, s string) int            { return copyPlainPortable(out, s) }
func expand(out []byte, s string) (int, bool, bool) { return expandPortable(out, s) }
func verbatimUTF8(s string) bool                    { return verbatimUTF8Portable(s) }
