package render

import (
	"math"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func text(t *testing.T, d Doc) string {
	t.Helper()
	var b strings.Builder
	require.NoError(t, d.WriteText(&b))
	return b.String()
}

func TestOneDocumentInBothForms(t *testing.T) {
	table := Table{Title: "Times", Head: []string{"cell", "unit"}, Keys: 2}
	table.Put([]string{"file", "ns"}, "gate", Field{Text: "20", Aside: "+1%", Tone: Bad})
	table.Put([]string{"file", "B"}, "世界", Field{Text: "3"})
	doc := Doc{
		Heading("Result"), Paragraph{Mark: "FAIL", Text: "a_case", Detail: "why: ```"}, List{Title: "Nothing"},
		Fold{Title: "More", Body: Doc{table}}, Fold{Title: "Empty", Body: Doc{Table{}}}, List{Items: []string{"one"}},
		Code("ls *"), Figure{"Chart", "a.svg"},
	}
	assert.Equal(t, `Result
FAIL  a_case
    why: `+"```"+`

Times
cell  unit      gate  世界
file  ns    20 (+1%)     -
file  B            -     3

  - one
    ls *
`, text(t, doc))
	assert.Equal(t, strings.ReplaceAll(`## Result

**FAIL** a\_case

~~~~
why: ~~~
~~~~

<details><summary>More</summary>

### Times

| cell | unit | gate | 世界 |
|---|---|--:|--:|
| file | ns | **20 (+1%)** | - |
| file | B | - | 3 |

</details>

- one

~~~
ls *
~~~

![Chart](a.svg)
`, "~", "`"), doc.Markdown())
}

func TestTextFitsAndCommandsNoTerminal(t *testing.T) {
	long := "start" + strings.Repeat("世\x1b[2J\u202e ", 60) + "end"
	wide := Table{Head: []string{"group", "name"}, Keys: 2}
	for _, column := range strings.Fields("a b c d e f g h") {
		wide.Put([]string{long, long}, strings.Repeat(column, 20), Field{Text: column + "!"})
	}
	got := text(t, Doc{Heading(long), Paragraph{Mark: "X", Text: long, Detail: long}, List{long, []string{long}}, wide})
	for line := range strings.Lines(got) {
		assert.LessOrEqual(t, columns(line), Width, line)
	}
	assert.NotContains(t, got, "\x1b")
	assert.NotContains(t, got, "\u202e")
	assert.Regexp(t, `start.*….*end .* h!`, got, "a cut name keeps both ends, and no column is lost")
}

func TestWithinKeepsWholeBlocks(t *testing.T) {
	doc := Doc{Say("one"), Say("%s", strings.Repeat("x", 100)), Say("two")}
	kept, whole := doc.Within(20)
	assert.Equal(t, Doc{doc[0], doc[2]}, kept)
	assert.False(t, whole)
	_, whole = doc.Within(200)
	assert.True(t, whole)
}

func TestWords(t *testing.T) {
	for got, want := range map[string]string{
		Plural(1, "run"): "1 run", Plural(1200, "reply", "replies"): "1,200 replies",
		Join([]string{"a", "b", "c", "d"}, 3): "a, b and 2 more", First([]string{"a", "b"}): "a (and 1 more)",
		Duration(999.6): "1.00µs", Bytes(1536): "1.50KB", Terse("1.50KB"): "1.5KB",
		Change(-0.0001): "+0.0%", Change(12): "+1200%", Interval(math.Inf(-1), 0.051): "-∞ to +5.1%",
	} {
		assert.Equal(t, want, got)
	}
}

func TestProse(t *testing.T) {
	for text, want := range map[string]string{
		"a|b\n_c_":           `a\|b \_c\_`,
		"- item":             `\- item`,
		"12. item":           `12\. item`,
		"-12.5% (tie)":       "-12.5% (tie)",
		"https://a www.b.c":  `https\://a www\.b.c`,
		"@someone fixes #12": `@&#8288;someone fixes \#&#8288;12`,
		":tada: at 10:30:00": ":&#8288;tada: at 10:30:00",
	} {
		assert.Equal(t, want, prose(text))
	}
}

func TestShellReadsTheCommandBack(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not on PATH")
	}
	words := []string{"--size=1KB,1MB", "", "a=b 'c d'", "#x", "~", "=x", "$HOME", "*", `\`, "{a,b}", "é", "a\tb\n'\\1", "\xff\u200b7", "a\u00a0b"}
	command := Command(words...)
	assert.Equal(t, Text(command), command)
	out, err := exec.CommandContext(t.Context(), bash, "-c", `printf '%s\0' `+command).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(words, "\x00")+"\x00", string(out))
}

func TestColorOnlyAddsEscapes(t *testing.T) {
	doc := Doc{Heading("a"), Paragraph{Text: "b", Tone: Bad}, Table{Head: []string{"c", "d"}, Keys: 1, Rows: [][]Field{{{Text: "long", Tone: Good}, {Text: "f"}}}}}
	colored := &terminal{color: true}
	colored.doc(doc)
	assert.Contains(t, colored.String(), "\x1b[31mb")
	assert.Equal(t, text(t, doc), regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(colored.String(), ""))
}
