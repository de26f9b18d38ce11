package payloads

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/codec"
)

// A generator makes the content of one payload. It keeps to characters and
// numbers that every codec spells alike, so that all write the same amount.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) *generator {
	return &generator{rand.New(rand.NewPCG(seed, 0xac9))}
}

var (
	nouns = strings.Fields(`account batch buffer cache channel client column config cursor digest entry event
		field frame header index item job key limit member message node offset option owner packet page path
		policy queue record region request result route schema segment server shard signal socket source state
		stream table target task token update user value version window worker`)
	verbs = strings.Fields(`add apply build check close copy decode drop encode fetch find flush load lock
		merge move open parse read remove rename reset resolve retry save scan send sort split start write`)
	links = strings.Fields(`the a of to and for each when before after with unless from its is that in`)
)

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// expand appends a pattern with its verbs replaced at random: %n by a noun, %N
// by a capitalised one, %v by a verb, %s by a phrase, %p by a path, %d by a
// number and %x by eight hexadecimal digits.
func (g *generator) expand(b []byte, pattern string) []byte {
	for {
		literal, rest, found := strings.Cut(pattern, "%")
		if b = append(b, literal...); !found {
			return b
		}
		switch pattern = rest[1:]; rest[0] {
		case 'n':
			b = append(b, g.pick(nouns...)...)
		case 'N':
			noun := g.pick(nouns...)
			b = append(append(b, noun[0]-'a'+'A'), noun[1:]...)
		case 'v':
			b = append(b, g.pick(verbs...)...)
		case 's':
			b = g.expand(b, "%v")
			for range 1 + g.IntN(3) {
				b = g.expand(append(append(b, ' '), g.pick(links...)...), " %n")
			}
		case 'p':
			b = g.expand(b, g.pick("%n/%v.go", "internal/%n/%n.go", "src/%n/%v%N.ts", "lib/%n_%n.py"))
		case 'd':
			b = strconv.AppendInt(b, 1+g.Int64N(4<<g.IntN(8)), 10)
		case 'x':
			for range 8 {
				b = append(b, "0123456789abcdef"[g.IntN(16)])
			}
		default:
			b = append(b, rest[0])
		}
	}
}

// text expands one of the patterns.
func (g *generator) text(patterns ...string) string {
	return string(g.expand(make([]byte, 0, 64), g.pick(patterns...)))
}

// prose returns words that take exactly size bytes.
func (g *generator) prose(size int) string {
	return fill(size, func(b []byte) []byte { return g.expand(b, "%s, then ") })
}

// fill returns text that takes exactly size bytes inside a JSON string. It calls
// more until there is enough.
func fill(size int, more func(b []byte) []byte) string {
	b := make([]byte, 0, size+256)
	for done := 0; ; done = len(b) {
		b = more(b)
		for i, c := range string(b[done:]) {
			width := encodedWidth(c)
			if width > size {
				return string(b[:done+i]) + strings.Repeat(" ", size)
			}
			size -= width
		}
	}
}

func encodedWidth(c rune) int {
	switch {
	case c == '"' || c == '\\' || c == '\n' || c == '\r' || c == '\t':
		return len(`\n`)
	case c < ' ':
		return len(`\u001b`)
	}
	return len(string(c))
}

// sized returns exactly size bytes: the JSON of what build makes around a text
// that takes the room left.
func sized(size int, text func(size int) string, build func(text string) any) []byte {
	return encode(nil, build(text(size-len(encode(nil, build(""))))))
}

// array returns exactly size bytes: an object with one member, which is as many
// items as fit and then a last one, built around words that take the room left.
func (g *generator) array(size int, name string, item func(i int) any, last func(text string) any) []byte {
	const leastText, end = 8, "]}"
	b := append(make([]byte, 0, size+1024), `{"`+name+`":[`...)
	limit := size - len(end) - len(encode(nil, last(""))) - leastText
	for i := 0; ; i++ {
		longer := append(encode(b, item(i)), ',')
		if len(longer) > limit {
			return append(append(b, sized(size-len(end)-len(b), g.prose, last)...), end...)
		}
		b = longer
	}
}

func encode(b []byte, v any) []byte {
	b, err := codec.Std().Append(b, v)
	if err != nil {
		panic(err) // the shapes hold nothing but plain data
	}
	return b
}
