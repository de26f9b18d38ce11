package jsonscan

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// skipStringSlowly reads the grammar a byte at a time.
func skipStringSlowly(data []byte) int {
	isOneOf := func(i int, set string) bool { return strings.IndexByte(set, at(data, i)) >= 0 }
	for i := 1; ; i++ {
		switch c := at(data, i); {
		case c == '"':
			return i + 1
		case c < ' ':
			return ^i
		case c != '\\':
		case at(data, i+1) == 'u':
			i++
			for range 4 {
				if i++; !isOneOf(i, "0123456789abcdefABCDEF") {
					return ^i
				}
			}
		default:
			if i++; !isOneOf(i, `"\/bfnrt`) {
				return ^i
			}
		}
	}
}

func checkSkipString(t *testing.T, data []byte) {
	want := skipStringSlowly(data)
	if got, portable := skipString(data, 0), skipText(data, 1); got != want || portable != want {
		t.Fatalf("skipString(%q) = %d, skipText = %d, want %d", data, got, portable, want)
	}
}

var (
	validText  = []string{"a", "u", "n", "0", " ", "é", "\xff", `\\`, `\\`, `\"`, `\n`, `\/`, `\u001b`, `\uD83d`, "some plain words"}
	stringEnds = []string{`"`, ``, `\`, `\x`, `\u`, `\u12"`, `\u123g`, `\u\u0000`, "\n", "\\\n", `\é`}
)

func randomString(r *rand.Rand, n int) []byte {
	data := []byte{'"'}
	for len(data) < n {
		data = append(data, validText[r.IntN(len(validText))]...)
	}
	data = append(data, stringEnds[r.IntN(len(stringEnds))]...)
	return append(data, strings.Repeat(`z\"`, r.IntN(2)*r.IntN(30))...)
}

func TestSkipStringAtEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for n := range 200 {
		for range 300 {
			checkSkipString(t, randomString(r, n))
		}
	}
	for range 200 {
		checkSkipString(t, randomString(r, r.IntN(80<<10)))
	}
}

func TestSkipStringJudgesEveryByte(t *testing.T) {
	for _, escape := range []string{`?`, `\?`, `\\?`, `\\\?`, `\u?000`, `\u0?00`, `\u00?0`, `\u000?`, `\u0000?`} {
		for lead := 20; lead < 36; lead++ {
			data := []byte(`"\n` + strings.Repeat("x", lead) + escape + strings.Repeat("x", 20) + `"` + strings.Repeat(" ", 40))
			i := strings.IndexByte(string(data), '?')
			for c := range 256 {
				data[i] = byte(c)
				checkSkipString(t, data)
			}
		}
	}
}

func TestSkipStringAcrossChunks(t *testing.T) {
	for lead := 16<<10 - 8; lead <= 16<<10; lead++ {
		for _, piece := range append(stringEnds, validText...) {
			for _, start := range []string{`"xx`, `"\n`} {
				checkSkipString(t, []byte(start+strings.Repeat("x", lead-2)+piece+strings.Repeat("x", 50)+`"`))
			}
		}
	}
}

func FuzzSkipString(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for n := range 10 {
		f.Add(randomString(r, 20*n)[1:])
	}
	f.Fuzz(func(t *testing.T, text []byte) { checkSkipString(t, append([]byte{'"'}, text...)) })
}
