package payloads

import (
	"encoding/base64"
	"encoding/binary"

	"github.com/acp-bench/acp-bench/acp"
)

// escapePercent is how many of a file's bytes JSON must escape, in a hundred.
const escapePercent = 9

func (g *generator) file(size int) []byte {
	return sized(size, g.source, func(text string) any { return acp.ReadTextFileResponse{Content: text} })
}

var (
	statements = []string{
		"%n, err := %n.%v%N(ctx, %n)",
		"%n%N := make(map[string]*%N, %d)",
		"%n = append(%n, %N{ID: %d, Name: \"%n-%n\"})",
		"log.Printf(\"%s: %%q\\n\", %n.%N)",
		"%n.%N[\"%n\"] = %n[i] & 0x%x",
		"defer %n.%v%N()",
		"%n += len(%n) * %d",
		"%n <- &%N{Path: \"%p\"}",
		"%v%N(%n)",
	}
	blocks = []string{
		"if err := %v%N(%n); err != nil {",
		"if %n.%N < %d && %n != \"\" {",
		"for i, %n := range %n.%Ns {",
		"for len(%n) > %d {",
	}
	terse = []string{"%n++", "%n = \"%v\"", "%n.%v(\"%n\", \"%n\")", "%n = nil\n", "%n[\"%n\"] = \"\\t\""}
	exits = []string{"return nil, fmt.Errorf(\"%v %n: %%w\", err)", "return %n, nil", "return nil, err%N"}
)

// source returns text like a Go file's. It holds to escapePercent, even in a short
// file, by adding comments when it runs above and terse lines when it runs below.
func (g *generator) source(size int) string {
	depth, escapes := 0, 0
	return fill(size, func(b []byte) []byte {
		start, indent := len(b), depth
		var line string
		switch roll, surplus := g.IntN(10), escapes-len(b)*escapePercent/100; {
		case surplus > 2:
			line = g.pick("// The %n must %s.", "// TODO: %s (see %p).")
		case depth == 0:
			line = g.pick("func %v%N(%n *%N) (*%N, error) {", "func (s *%N) %v(ctx context.Context) (*%N, error) {")
			depth++
		case surplus < -4:
			line = g.pick(terse...)
		case roll < 3 && depth < 4:
			line = g.pick(blocks...)
			depth++
		case roll < 5:
			depth--
			line = g.pick(exits...) + "\n" + "\t\t\t"[:depth] + "}"
			if depth == 0 {
				line += "\n"
			}
		default:
			line = g.pick(statements...)
		}
		b = append(g.expand(append(b, "\t\t\t\t"[:indent]...), line), '\n')
		for _, c := range b[start:] {
			escapes += encodedWidth(rune(c)) - 1
		}
		return b
	})
}

var terminalLines = []string{
	"\x1b[32m✓\x1b[0m %s \x1b[2m(%d ms)\x1b[0m\n",
	"\x1b[32m✓\x1b[0m %p › %s\n",
	"\x1b[31m✗\x1b[0m %s\n    expected \"%n\" → got \"%n\"\n",
	"\x1b[1;33mwarning\x1b[0m: cannot %s\n  ╭─[%p:%d:%d]\n  │ %n.%v(%n)\n  ╰────\n",
	"   \x1b[1;32mCompiling\x1b[0m %n-%n v0.%d.%d\n",
	"\r\x1b[K⠹ %v %n [████████░░░░] %d/%d",
	"ok  \texample.com/%n/%n\t0.%ds\n",
	"    at %v%N (%p:%d:%d)\n",
	"\x1b[36mINFO\x1b[0m %s id=%x took=%dµs\n",
	"📦 %n: données chargées, %d 件を処理しました\n",
}

func (g *generator) terminal(size int) []byte {
	output := func(size int) string {
		return fill(size, func(b []byte) []byte {
			if len(b) == 0 { // so that the smallest has colour and non-ASCII too
				return g.expand(b, terminalLines[0])
			}
			return g.expand(b, g.pick(terminalLines...))
		})
	}
	return sized(size, output, func(text string) any {
		return acp.TerminalOutputResponse{Output: text, ExitStatus: &acp.TerminalExitStatus{ExitCode: new(uint32(1))}}
	})
}

// blob is a resource's contents. Its bytes are random, as compressed ones look.
func (g *generator) blob(size int) []byte {
	resource := acp.BlobResourceContents{URI: g.text("file:///%n/%n"), MimeType: new("image/png")}
	room := size - len(encode(nil, resource)) - len(".png")
	// Base64 comes in fours, and the name takes up the rest.
	resource.URI += "123"[:room%4] + ".png"
	data := make([]byte, 0, room)
	for len(data) < room/4*3 {
		data = binary.LittleEndian.AppendUint64(data, g.Uint64())
	}
	resource.Blob = base64.StdEncoding.EncodeToString(data[:room/4*3])
	return encode(nil, resource)
}
