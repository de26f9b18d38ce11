package benchlog

import (
	"encoding/json"
	"regexp"
	"strings"
)

// An event is a line of "go test -json", or of Docker's JSON log.
type event struct {
	Action, Package, Test, Output string
	ImportPath                    string // of a build event
	Log                           string // Docker's
}

var eventStart = regexp.MustCompile(`^\s*\{\s*(?:$|"(?:Time|Action|ImportPath|Package|Output|log)":)`)

// readEvent reports whether text is an event or part of one. An event spans
// lines when jq has indented it or a terminal has wrapped it.
func (p *parser) readEvent(text string) bool {
	const maxLines = 32
	if eventStart.MatchString(text) {
		p.abandonEvent()
	} else if p.event == nil {
		return false
	}
	p.event = append(p.event, text)

	var e event
	if json.Unmarshal([]byte(strings.TrimRight(strings.Join(p.event, ""), ", ")), &e) != nil {
		if len(p.event) == maxLines {
			p.abandonEvent()
		}
		return true
	}
	p.event = nil

	from := p.source
	from.pkg = e.Package
	s := p.stream(from)
	s.write(e.Output + e.Log)
	switch {
	case e.Action == "build-fail":
		p.fail("the build of " + e.ImportPath)
	case e.Action == "fail" && e.Test != "":
		s.failNamed(e.Test)
	case e.Action == "fail":
		s.write("\n")
		s.failPackage(e.Package)
	}
	return true
}

// abandonEvent gives up on lines that never became JSON, and reads them as text.
func (p *parser) abandonEvent() {
	lines := p.event
	p.event = nil
	if len(lines) > 0 && strings.Contains(lines[0], `"Action"`) {
		p.warn(p.line, "a JSON event on or before this line is cut short, and is left out")
		lines = lines[1:]
	}
	for _, line := range lines {
		p.stream(p.source).read(line)
	}
}

// write takes output in pieces, which go test cuts wherever it flushes.
func (s *stream) write(output string) {
	for piece := range strings.Lines(output) {
		s.unfinished.WriteString(piece)
		if strings.HasSuffix(piece, "\n") || s.unfinished.Len() > maxLine {
			line := s.unfinished.String()
			s.unfinished.Reset()
			s.read(plain(strings.TrimRight(line, "\r\n")))
		}
	}
}
