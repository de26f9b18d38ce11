package check

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/suite"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	pass = record.Pass
	fail = record.Fail
	skip = record.Skip
)

func finding(subject, transport, name string, status record.Status) record.Finding {
	f := record.Finding{Subject: subject, Transport: transport, Case: name, Status: status, Why: "it matters"}
	f.Required = !strings.HasPrefix(name, "extra/")
	switch status {
	case fail:
		f.Detail = "wanted: a refusal\ncame: ```<b>&]]>\nstderr: oops"
	case skip:
		f.Detail = "not listed"
	}
	return f
}

var sample = []record.Finding{
	finding("gate/std", "stdio", "result/nan", pass),
	finding("gate/std", "stdio", "extra/hook-once", fail),
	finding("gate/std", "stdio", "extra/private-copy", fail),
	finding("gate/std", "ws", "result/nan", pass),
	finding("gate/std", "ws", "extra/hook-once", fail),
	finding("gate/std", "memory", "result/nan", pass),
	finding("gate/std", "memory", "extra/hook-once", pass),
	finding("mine", "stdio", "result/nil", skip),
	finding("mine", "stdio", "result/nan", fail),
	finding("mine", "stdio", "wire/ids", fail),
	finding("mine", "stdio", "wire/large", pass),
	finding("mine", "stdio", "extra/hook-once", pass),
	finding("mine", "stdio", "extra/private-copy", skip),
	finding("mine", "ws", "result/nan", fail),
	finding("mine", "ws", "wire/ids", pass),
	finding("mine", "memory", "result/nan", skip),
}

func rendered(t require.TestingT, rs Findings, format string) string {
	var b strings.Builder
	require.NoError(t, rs.Write(&b, format))
	return b.String()
}

func readKnown(t *testing.T, text string) (Known, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "known.txt")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return ReadKnown(file)
}

func TestFormats(t *testing.T) {
	rs := Judge(sample, Known{{name: "wire/ids", transport: "stdio"}, {name: "wire/large"}})
	for _, format := range []string{"text", "markdown", "junit", "expect"} {
		golden, got := filepath.Join("testdata", format+".golden"), rendered(t, rs, format)
		if *update {
			require.NoError(t, os.WriteFile(golden, []byte(got), 0o666))
		}
		want, err := os.ReadFile(golden)
		require.NoError(t, err)
		require.Equal(t, strings.ReplaceAll(string(want), "\r\n", "\n"), got)
	}

	var suites junitSuite
	require.NoError(t, xml.Unmarshal([]byte(rendered(t, rs, "junit")), &suites))
	require.Equal(t, []int{len(sample), 3}, []int{suites.Tests, suites.Failures})

	var doc struct{ Results []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(rendered(t, rs, "json")), &doc))
	require.Equal(t, map[string]any{
		"subject": "mine", "transport": "stdio", "case": "wire/large", "status": "pass",
		"required": true, "detail": "", "why": "it matters", "expected": true,
	}, doc.Results[10])
}

func TestProblem(t *testing.T) {
	for list, want := range map[string]string{
		"":                        "3 failures of required cases",
		"result/nan subject=mine": "1 failure of a required case",
		"result/nan subject=mine\nwire/ids path=encode":            "",
		"result/nan subject=mine\nwire/ids":                        "1 known failure now passes",
		"result/nan":                                               "1 failure of a required case; 3 known failures now pass",
		"result/nan subject=mine\nwire/ids path=stdio\nresult/nil": "",
	} {
		known, err := readKnown(t, list)
		require.NoError(t, err)
		require.Equal(t, want, Judge(sample, known).Problem(), list)
	}
	require.Equal(t, []string{"result/nil is listed as a known failure, but mine skipped it on stdio"},
		Judge(sample, Known{{name: "result/nil"}}).Warnings())
}

func TestKnownHoweverSaved(t *testing.T) {
	const clean = "# known\n\n  result/nan  # why\nWire/IDs\tpath=WS subject=mine"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	require.NoError(t, err)
	for _, text := range []string{
		clean, utf16, "\uFEFF" + clean + "\n", strings.ReplaceAll(clean, "\n", "\r"),
		strings.Replace(clean, "Wire", "\uFEFFWire", 1), "# caf\xe9\n" + clean,
	} {
		known, err := readKnown(t, text)
		require.NoError(t, err)
		require.Equal(t, Known{{name: "result/nan"}, {"wire/ids", "mine", "ws"}}, known)
	}
}

func TestKnownErrors(t *testing.T) {
	for text, want := range map[string]string{
		"result/nan\r\n\r\nwire/id":  `known.txt:3: unknown case "wire/id"; choose from wire/unknown-method, `,
		"\x1b[2J":                    `known.txt:1: unknown case "\x1b[2J"; a line is CASE`,
		"result/nan wire/ids":        `known.txt:1: unexpected "wire/ids"`,
		"result/nan subject=":        `known.txt:1: unexpected "subject="`,
		"result/nan path=tcp":        `known.txt:1: unknown path "tcp"`,
		strings.Repeat("#\n", 1<<20): `over 1 MiB`,
	} {
		_, err := readKnown(t, text)
		require.ErrorContains(t, err, want)
	}
}

func TestWrittenListIsSatisfied(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var found []record.Finding
		for _, subject := range []string{"a", "gate/std"} {
			for _, transport := range []string{"stdio", "ws"} {
				for _, name := range []string{"result/nan", "wire/ids", "extra/hook-once"} {
					f := finding(subject, transport, name, rapid.SampledFrom([]record.Status{pass, fail, skip}).Draw(r, "status"))
					f.Required = f.Required || f.Status == fail && rapid.Bool().Draw(r, "breach")
					found = append(found, f)
				}
			}
		}
		known, err := readKnown(t, rendered(r, Judge(found, nil), "expect"))
		require.NoError(r, err)
		require.Empty(r, Judge(found, known).Problem())
	})
}

func TestTextFitsAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOfN(rapid.RuneFrom([]rune("a名")), 1, 64, -1).Draw(t, "name")
		came := strings.Repeat(rapid.StringOf(rapid.RuneFrom([]rune("x é😀:"))).Draw(t, "came"), 20)
		found := []record.Finding{finding(name, "memory", "result/nan", fail)}
		found[0].Detail = "came: " + came
		for _, c := range suite.Cases() {
			if strings.HasPrefix(c, "extra/") {
				found = append(found, finding(name, "memory", c, pass))
			}
		}
		text := rendered(t, Judge(found, nil), "text")
		for line := range strings.Lines(text) {
			require.LessOrEqual(t, uniseg.StringWidth(line), render.Width, line)
		}
		squeeze := strings.NewReplacer(" ", "", "\n", "").Replace
		require.Contains(t, squeeze(text), "came:"+squeeze(came))
		require.Contains(t, squeeze(text), name+"memoryFAIL")
	})
}

func TestADifferenceOfStyleIsNoFailure(t *testing.T) {
	differing := finding("mine", "stdio", "error/plain", fail)
	differing.Required = false
	found := []record.Finding{differing}
	require.Empty(t, Judge(found, nil).Problem())
	require.Equal(t, []string{"error/plain"}, Judge(found, Known{{name: "error/plain"}}).Stale().Cases())
}

func TestASubjectsOwnCasesCanBeListed(t *testing.T) {
	found := []record.Finding{finding("mine", "stdio", "own/BigInt", fail)}
	list, err := readKnown(t, rendered(t, Judge(found, nil), "expect"))
	require.NoError(t, err)
	require.Equal(t, []string{"own/BigInt"}, Judge(found, list).Excused().Cases())
}
