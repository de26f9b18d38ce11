package benchlog

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	// cursorRight is how some terminals write a run of spaces.
	cursorRight = regexp.MustCompile(`\x1b\[\d*[CG]`)
	control     = regexp.MustCompile(`\x1b(?:` +
		`\[8mha:[^\x1b]*|` + // a hidden Jenkins note
		`\[[0-?]*[ -/]*[@-~]|` + // colours and cursor moves
		`\][^\a\x1b]*(?:\a|\x1b\\)?|` + // window titles and links
		`[()][0-9A-B]|[=>78M])|` +
		`(?:\^\[|␛)\[[\d;]*[mK]`) // colours, as gh and some viewers spell them
	// closingMarkup ends a line that was pasted into a page. The same marks within
	// a benchmark's name are part of it.
	closingMarkup = regexp.MustCompile("(?:/op|/s|\\ds|^PASS|^FAIL)((?:`|</pre>|</code>|<br ?/?>)+)\\s*$")
)

// plain returns a line as it looked on the screen.
func plain(line string) string {
	if strings.ContainsAny(line, "\x1b^␛") {
		line = control.ReplaceAllString(cursorRight.ReplaceAllString(line, " "), "")
	}
	if strings.ContainsAny(line, "<`") && !strings.Contains(line, "--- ") {
		if m := closingMarkup.FindStringSubmatchIndex(line); m != nil {
			line = line[:m[2]]
		}
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || ' ' <= r && r <= '~':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf): // byte-order marks, zero-width spaces
			return -1
		}
		return r
	}, line)
}

var (
	// knownPrefix matches one layer of what tools put before each line.
	knownPrefix = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`(?P<job>[^\t]+)\t[^\t]+\t\d{4}-\d\d-\d\dT[\d:.]+Z ?`,                            // gh run view --log
		`\d{4}-\d\d-\d\dT[\d:.]+Z [0-9a-f]{2}[OE][+ ]`,                                   // GitLab
		`(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?(?: |$)`, // GitHub, Jenkins
		`\[[^\]]+\](?: |$)`,                    // Jenkins, kubectl
		`(?P<step>#\d+) (?:\d+\.\d+(?: |$))?`,  // BuildKit
		`(?P<service>[a-z][\w.-]*) +\|(?: |$)`, // docker compose
		" *(?:[>|│]|`+|<pre>|<code>) ?",        // quoting
	}, "|") + `)`)

	// landmark matches text that is go test's, whatever comes before it.
	landmark = regexp.MustCompile(`(?:^|[^\pL\pN_./])(` +
		`goos: +\w+(?:\s*$|\s+goarch:)|` +
		`Benchmark\S*[\s|]+\d+[\s|]+[-+]?[\d.]+\s+\pL|` +
		`\{ ?"(?:Time|Action)": ?")|` +
		`(Benchmark\S* *\t *\d+\t)`) // after a line of the program's own that had no end

	digitsOrSpace = regexp.MustCompile(`\s*\d+|\s+`)
)

// A source is one of the writers whose lines a log may interleave.
type source struct{ job, step string }

// prefixes strips what stands before go test's own text on each line.
type prefixes struct {
	// A prefix that no pattern knows is learned from the last landmark, with its
	// numbers and spacing left free.
	shape   string
	learned *regexp.Regexp
}

func (p *prefixes) strip(line string) (text string, from source) {
	for {
		m := knownPrefix.FindStringSubmatch(line)
		if m == nil {
			break
		}
		from.job += m[knownPrefix.SubexpIndex("job")] + m[knownPrefix.SubexpIndex("service")]
		from.step += m[knownPrefix.SubexpIndex("step")]
		line = line[len(m[0]):]
	}
	if p.learned != nil {
		if rest := line[len(p.learned.FindString(line)):]; rest != line && !strings.HasPrefix(strings.TrimSpace(line), "Benchmark") {
			return rest, from
		}
	}
	if !strings.Contains(line, "Benchmark") && !strings.Contains(line, "goos:") && !strings.Contains(line, `"Action"`) {
		return line, from
	}
	m := landmark.FindStringSubmatchIndex(line)
	if m == nil {
		return line, from
	}
	prefix := line[:max(m[2], m[4])]
	if ownText.MatchString(prefix) {
		return line, from
	}
	p.learn(prefix)
	return line[len(prefix):], from
}

// ownText matches what is not a prefix, though it may precede a landmark: a JSON
// event, or more of go test's output in a paragraph that was filled.
var ownText = regexp.MustCompile(`"(?:Output|log)":|(?:^|\s)(?:goarch|pkg|cpu): |/(?:op|s)\s|^\s*Benchmark\S*\s`)

func (p *prefixes) learn(prefix string) {
	const longest = 300
	prefix = strings.TrimSpace(prefix)
	if prefix == "" || len(prefix) > longest {
		p.shape, p.learned = "", nil
		return
	}
	shape := digitsOrSpace.ReplaceAllStringFunc(regexp.QuoteMeta(prefix), func(run string) string {
		if strings.TrimSpace(run) == "" {
			return `\s+`
		}
		return `\s*\d+`
	})
	if shape != p.shape {
		p.shape = shape
		p.learned, _ = regexp.Compile(`^\s*` + shape) // nil for invalid UTF-8, which is then not learned
	}
}
