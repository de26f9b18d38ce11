package benchlog

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A job cleans up the lines of one CI job or container, which is the whole of most logs.
type job struct {
	*reader
	title   string
	cleaned bytes.Buffer // in the Go benchmark format
	origins []int        // for each cleaned line, its number in the log

	event  []string // the lines so far of a JSON event
	output string   // what events have carried since the last newline
	open   *openLine

	pkg      string
	labels   []string // the keys that the running package printed, which end with it
	inHeader bool     // the last line was a configuration line
	results  bool     // a result has been seen
	running  bool     // output has begun, and no PASS or FAIL has ended it
	failed   bool     // this package's failure has been reported
	crash    string   // what looks like a crash, unless a PASS follows
}

var (
	// These find where a line began, in text whose line breaks were lost.
	afterResult = regexp.MustCompile(`/(?:op|s)(\s+)(?:Benchmark|PASS\b|FAIL\b|--- |goos: )`)
	afterHeader = regexp.MustCompile(`(\s+)(?:(?:goos|goarch|pkg|cpu): |Benchmark[\p{Lu}_]|--- |ok\s|FAIL\s)`)
	header      = regexp.MustCompile(`^\s*(?:goos:|goarch:|pkg:|cpu:|PASS|ok)\s`)

	configLine  = regexp.MustCompile(`^(\p{Ll}[^\s\p{Lu}:]*):(?: (.+)|$)`)
	unitLine    = regexp.MustCompile(`^Unit \S+ \S+=`)
	outcomeLine = regexp.MustCompile(`-- (FAIL|SKIP): (\S+)`)
	passLine    = regexp.MustCompile(`^(?:PASS$|ok \S+ (?:[\d.]+s|\(cached\)))`)
	failLine    = regexp.MustCompile(`^FAIL(?:$| (\S+) (?:[\d.]+s$|\[.* failed\]))`)
	crashLine   = regexp.MustCompile(`^(?:(Benchmark\S+) )?(?:\^C)?` +
		`((?:panic|fatal error|signal|SIG[A-Z]+): .*|\*\*\* Test killed.*|exit status \d+$)`)
	measurement = regexp.MustCompile(`\d ?(?:ns/op|B/op|allocs/op)`)
)

// take cleans up text, which is several of go test's lines if their breaks were lost.
func (j *job) take(text string) {
	for text != "" {
		breaks := afterResult
		if header.MatchString(text) {
			text, breaks = strings.TrimSpace(text), afterHeader
		}
		line := text
		text = ""
		if m := breaks.FindStringSubmatchIndex(line); m != nil {
			line, text = line[:m[2]], line[m[3]:]
		}
		if words := squeeze(line); words != "" && !j.takeOutcome(words) && !j.takeResult(line, words) {
			j.takeOther(words)
		}
	}
}

// takeResult reports whether line begins a result or continues one.
func (j *job) takeResult(line, words string) bool {
	if r := beginResult(line, words); r != nil && (r.measured() || !j.open.printed(r)) {
		j.closeResult(r.name)
		r.line = j.line
		j.open, j.running, j.inHeader = r, true, false
		return true
	}
	if j.open == nil {
		return false
	}
	if j.open.extend(line, words) {
		return true
	}
	if j.open.measured() {
		j.closeResult("")
	}
	return false
}

// closeResult ends the open result. Next is the name that follows it, if one does.
func (j *job) closeResult(next string) {
	r := j.open
	if j.open = nil; r == nil {
		return
	}
	figures, rest := r.split()
	if figures == "" {
		// With -v, each name is first printed alone, as is the parent of sub-benchmarks.
		if !strings.HasPrefix(next, r.first) || next == r.first && !r.alone {
			j.warn(r.line, "%s has no result that can be read; was the output cut short?", r.first)
		}
		return
	}
	if rest != "" {
		j.warn(r.line, "cannot read the end of %s: %.60q", r.name, rest)
	}
	j.results = true
	j.emit(r.line, r.name+" "+figures)
}

// takeOther keeps a line that describes the results after it, and drops any other.
func (j *job) takeOther(line string) {
	wasHeader := j.inHeader
	j.inHeader = false
	m := configLine.FindStringSubmatch(line)
	if m != nil && m[1] == "goos" {
		j.closeResult("")
		j.reportCrash()
		j.running, j.failed = true, false
	}
	switch {
	case unitLine.MatchString(line):
		j.emit(j.line, line)
	case m == nil || j.open != nil: // in the middle of a result, it is the benchmark's own output
		if measurement.MatchString(line) {
			j.warn(j.line, "cannot read a result from %.80q", line)
		} else if !j.running && !j.results && j.origins != nil {
			clear(j.Config) // the keys so far were some other tool's
		}
	case m[1] == "go", m[1] == "pkg" && strings.Contains(m[2], " "), m[1] == "cpu" && j.results && !wasHeader:
		// "go: downloading", or a program's log.
	default:
		j.setConfig(m[1], m[2])
		j.inHeader = true
	}
}

func (j *job) setConfig(key, value string) {
	j.emit(j.line, key+": "+value)
	if key == "pkg" {
		j.pkg = value
	}
	if isPlaceKey(key) {
		return
	}
	if j.running {
		j.labels = append(j.labels, key)
	}
	if !j.results && value != "" {
		j.Config[key] = value
	}
}

func (j *job) emit(origin int, line string) {
	const longest = 60_000 // benchfmt stops at a line of 64 KiB
	j.cleaned.WriteString(line[:min(len(line), longest)] + "\n")
	j.origins = append(j.origins, origin)
}

// takeOutcome reports whether line says how a benchmark or a package ended.
func (j *job) takeOutcome(line string) bool {
	if m := outcomeLine.FindStringSubmatch(line); m != nil {
		j.settle()
		if m[1] == "FAIL" {
			j.fail(m[2])
		} else if strings.HasPrefix(m[2], "Benchmark") {
			j.warn(j.line, "%s was skipped", m[2])
		}
		return true
	}
	if m := failLine.FindStringSubmatch(line); m != nil {
		j.failPackage(m[1])
		return true
	}
	if passLine.MatchString(line) {
		j.closeResult("")
		j.endPackage()
		j.failed, j.crash = false, ""
		return true
	}
	m := crashLine.FindStringSubmatch(line)
	if m == nil || !j.running && strings.HasPrefix(line, "exit") {
		return false
	}
	if m[1] != "" {
		j.closeResult("")
		j.open = &openLine{name: m[1], first: m[1], line: j.line}
	}
	where := cmp.Or(j.pkg, "the run")
	if j.open != nil && !j.open.measured() {
		where = j.open.first
	}
	j.crash = cmp.Or(j.crash, where+" ("+m[2]+")")
	return true
}

func (j *job) fail(what string) {
	if !slices.Contains(j.Failures, what) {
		j.Failures = append(j.Failures, what)
	}
	j.failed = true
}

// failPackage reports a FAIL line, unless something more telling has been reported.
func (j *job) failPackage(name string) {
	j.reportCrash()
	j.settle()
	other := name != "" && j.pkg != "" && name != j.pkg
	if other || !j.failed && (name != "" || j.running || len(j.Failures) == 0) {
		j.fail(cmp.Or(name, j.pkg, "the run"))
	}
	j.endPackage()
}

func (j *job) endPackage() {
	for _, key := range j.labels {
		j.emit(j.line, key+":")
	}
	j.running, j.labels = false, nil
}

func (j *job) reportCrash() {
	if j.crash != "" && !j.failed {
		j.fail(j.crash)
	}
	j.crash = ""
}

// settle closes the open result with no warning that it lacks figures, since
// something else has explained that.
func (j *job) settle() {
	if j.open != nil && !j.open.measured() {
		j.open = nil
	}
	j.closeResult("")
}

func (j *job) end() {
	j.abandonEvent()
	j.takeOutput("\n")
	if j.open != nil {
		j.open.last = true
	}
	if j.crash != "" {
		j.settle()
	}
	j.closeResult("")
	j.reportCrash()
}
