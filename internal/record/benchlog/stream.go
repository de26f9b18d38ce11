package benchlog

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"
)

// A stream reads what one go test command printed.
type stream struct {
	*parser
	order      int
	place      Place
	own        map[string]string // labels that the running command printed, which end with it
	unfinished strings.Builder   // output since the last newline
	open       *result

	inHeader bool
	ended    bool
	running  bool          // output has begun, and no PASS or FAIL has ended it
	failed   bool          // this package's failure has been reported
	crash    string        // what looks like a crash, unless a PASS follows
	recent   [2]*Benchmark // the last benchmark, and the one before
}

var (
	// These find where a line began, in text whose line breaks were lost.
	afterResult = regexp.MustCompile(`/(?:op|s)(\s+)(?:Benchmark|PASS\b|FAIL\b|--- |goos: )`)
	afterHeader = regexp.MustCompile(`(\s+)(?:(?:goarch|pkg|cpu): |Benchmark[\p{Lu}_]|--- )`)
	afterEnd    = regexp.MustCompile(`(\s+)(?:goos: |ok\s|FAIL\s)`)

	header      = regexp.MustCompile(`^(goos|goarch|pkg|cpu):\s+(.+)`)
	config      = regexp.MustCompile(`^(\p{Ll}[^\s\p{Lu}:]*):(?:\s+(.+)|$)`)
	outcome     = regexp.MustCompile(`-- (FAIL|SKIP): (\S+)`)
	passLine    = regexp.MustCompile(`^(?:PASS$|ok\s+\S+\s+(?:[\d.]+s|\(cached\)))`)
	failLine    = regexp.MustCompile(`^FAIL(?:$|\s+(\S+)\s+(?:[\d.]+s$|\[.* failed\]))`)
	crashLine   = regexp.MustCompile(`^(?:Benchmark\S+\s+)?(?:\^C)?((?:panic|fatal error|signal|SIG[A-Z]+): .*|\*\*\* Test killed.*|exit status \d+$)`)
	measurement = regexp.MustCompile(`\d\s*(?:ns/op|B/op|allocs/op)`)
)

func (s *stream) read(text string) {
	for text != "" {
		breaks := afterResult
		if trimmed := strings.TrimSpace(text); header.MatchString(trimmed) {
			text, breaks = trimmed, afterHeader
		} else if strings.HasPrefix(trimmed, "PASS ") || strings.HasPrefix(trimmed, "ok ") {
			text, breaks = trimmed, afterEnd
		}
		line := text
		text = ""
		if m := breaks.FindStringSubmatchIndex(line); m != nil {
			line, text = line[:m[2]], line[m[3]:]
		}
		if len(words(line)) > 0 {
			s.readLine(line)
		}
	}
}

func (s *stream) readLine(line string) {
	text := strings.TrimSpace(line)
	wasHeader := s.inHeader
	s.inHeader = false
	if s.readOutcome(text) {
		return
	}
	if strings.HasPrefix(text, "Benchmark") {
		if r := newResult(line, s.line); r.measured() || startsResult(text) && !s.isLogged(r) {
			s.close(r.name)
			s.open, s.running = r, true
			return
		}
	}
	if s.open != nil {
		if s.open.extend(line) {
			return
		}
		if s.open.measured() {
			s.close("")
		}
	}
	switch {
	case s.readConfig(text, wasHeader):
		s.inHeader = true
	case measurement.MatchString(text):
		s.warn(s.line, "cannot read a result from %.80q", text)
	case !s.running && len(s.log.Benchmarks) == 0:
		clear(s.log.Config) // they were some other tool's lines
	}
}

// isLogged reports whether r is the running benchmark printing its own name.
func (s *stream) isLogged(r *result) bool {
	name, colon := strings.CutSuffix(r.name, ":")
	return colon || s.open != nil && s.open.logged && !s.open.measured() && strings.HasPrefix(s.open.name, name+"-")
}

// readConfig reads the lines that describe the results after them.
func (s *stream) readConfig(text string, continued bool) bool {
	if fields := strings.Fields(text); fields[0] == "Unit" && len(fields) > 2 && strings.Contains(fields[2], "=") {
		_, unit := benchunit.Tidy(1, fields[1])
		if s.log.Units[unit] == nil {
			s.log.Units[unit] = map[string]string{}
		}
		for _, pair := range fields[2:] {
			key, value, _ := strings.Cut(pair, "=")
			s.log.Units[unit][key] = value
		}
		return true
	}
	m := config.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	key, value := m[1], strings.Join(strings.Fields(m[2]), " ")
	if s.open == nil {
		s.label(key, value)
	}
	if value == "" {
		return false
	}
	if key == "goos" {
		s.close("")
		s.reportCrash()
		s.running, s.failed = true, false
	}
	switch {
	case s.open != nil: // the benchmark's own output
		return false
	case key == "goos":
		s.place.OS = value
	case key == "goarch":
		s.place.Arch = value
	case key == "pkg" && !strings.Contains(value, " "):
		s.place.Package = value
	case key == "cpu" && (continued || len(s.log.Benchmarks) == 0):
		s.place.CPU = value
	case len(s.log.Benchmarks) == 0 && key != "go": // "go: downloading"
		s.log.Config[key] = value
	default:
		return false
	}
	return true
}

// label sets a key for the results that follow, or with no value unsets it.
func (s *stream) label(key, value string) {
	switch {
	case slices.Contains([]string{"goos", "goarch", "pkg", "cpu", "go"}, key):
	case s.running:
		s.own[key] = value
	default:
		s.labels[s.place.Job][key] = value
	}
}

// labelsInForce returns nil if there are none.
func (s *stream) labelsInForce() map[string]string {
	labels := maps.Clone(s.labels[s.place.Job])
	maps.Copy(labels, s.own)
	if maps.DeleteFunc(labels, func(_, value string) bool { return value == "" }); len(labels) == 0 {
		return nil
	}
	return labels
}

// readOutcome reads the lines that say how a benchmark or a package ended.
func (s *stream) readOutcome(text string) bool {
	if m := outcome.FindStringSubmatch(text); m != nil {
		s.settle()
		if m[1] == "FAIL" {
			s.failNamed(m[2])
		} else if strings.HasPrefix(m[2], "Benchmark") {
			s.warn(s.line, "%s was skipped", m[2])
		}
		return true
	}
	if m := failLine.FindStringSubmatch(text); m != nil {
		s.failPackage(m[1])
		return true
	}
	if passLine.MatchString(text) {
		s.close("")
		s.running, s.failed, s.crash = false, false, ""
		clear(s.own)
		return true
	}
	if m := crashLine.FindStringSubmatch(text); m != nil && (s.running || !strings.HasPrefix(text, "exit")) {
		if startsResult(text) {
			s.close("")
			s.open = newResult(text, s.line)
		}
		where := cmp.Or(s.place.Package, "the run")
		if s.open != nil && !s.open.measured() {
			where = s.open.first
		}
		s.crash = cmp.Or(s.crash, where+" ("+m[1]+")")
		return true
	}
	return false
}

func (s *stream) failNamed(name string) {
	s.fail(name)
	s.failed = true
}

// failPackage reports a FAIL line, unless something more telling has been reported.
func (s *stream) failPackage(name string) {
	s.reportCrash()
	s.settle()
	other := name != "" && s.place.Package != "" && name != s.place.Package
	if other || !s.failed && (name != "" || s.running || len(s.log.Failures) == 0) {
		s.failNamed(cmp.Or(name, s.place.Package, "the run"))
	}
	s.running = false
	clear(s.own)
}

func (s *stream) reportCrash() {
	if s.crash != "" && !s.failed {
		s.failNamed(s.crash)
	}
	s.crash = ""
}

// settle closes the open result, whose lack of figures is explained.
func (s *stream) settle() {
	if s.open != nil && !s.open.measured() {
		s.open = nil
	}
	s.close("")
}

// close stores the open result. Next is the name that follows it, if one does.
func (s *stream) close(next string) {
	r := s.open
	if s.open = nil; r == nil {
		return
	}
	n := sound(r.fields)
	if n == len(r.fields) && n%2 == 1 && n >= 3 && cutUnit(r.fields[n-1]) && s.isCut(r) {
		n--
	}
	n -= 1 - n%2 // a value without its unit
	if n < 3 {
		// With -v, each name is first printed alone, as is the parent of sub-benchmarks.
		if announced := next != r.first && strings.HasPrefix(next, r.first) || next == r.first && r.alone; !announced {
			s.warn(r.line, "%s has no result that can be read; was the output cut short?", r.first)
		}
		return
	}
	if n < len(r.fields) {
		s.warn(r.line, "cannot read the end of %s: %.60q", r.name, strings.Join(r.fields[n:], " "))
	}

	labels := s.labelsInForce()
	for i := 1; i < n; i += 2 {
		value, _ := strconv.ParseFloat(r.fields[i], 64) // sound has checked it
		value, unit := benchunit.Tidy(value, r.fields[i+1])
		if math.IsNaN(value) || math.IsInf(value, 0) {
			s.warn(r.line, "%s %s of %s is not a number that can be compared", r.fields[i], r.fields[i+1], r.name)
			continue
		}
		b := s.benchmark(strings.TrimPrefix(r.name, "Benchmark"), s.place, labels)
		b.Add(unit, value)
		if b != s.recent[0] {
			s.recent = [2]*Benchmark{b, s.recent[0]}
		}
	}
}

// isCut tells the stump of a unit from a custom unit such as "B" or "allocs":
// only a stump is the last word of all.
func (s *stream) isCut(r *result) bool {
	return s.ended || strings.Contains(r.fields[len(r.fields)-1], "/")
}

func (s *stream) end() {
	s.write("\n")
	s.ended = true
	if s.crash != "" {
		s.settle()
	}
	s.close("")
	s.reportCrash()
	if last, before := s.recent[0], s.recent[1]; s.running && !s.failed && before != nil {
		if have, want := len(last.Samples[last.Units[0]]), len(before.Samples[before.Units[0]]); have < want {
			s.warn(s.line, "the output ends with no PASS, after %d of %d samples of %s; was it cut short?", have, want, last.Name)
		}
	}
}
