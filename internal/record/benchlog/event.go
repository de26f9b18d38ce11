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

// takeEvent reports whether text is an event or part of one. An event spans
// lines when jq has indented it or a terminal has wrapped it.
func (j *job) takeEvent(text string) bool {
	const maxLines = 32
	if eventStart.MatchString(text) {
		j.abandonEvent()
	} else if j.event == nil {
		return false
	}
	j.event = append(j.event, text)

	var e event
	if json.Unmarshal([]byte(strings.TrimRight(strings.Join(j.event, ""), ", ")), &e) != nil {
		if len(j.event) == maxLines {
			j.abandonEvent()
		}
		return true
	}
	j.event = nil

	if e.Package != "" && e.Package != j.pkg && strings.HasPrefix(e.Output, "Benchmark") {
		j.closeResult("")
		j.setConfig("pkg", e.Package)
	}
	j.takeOutput(e.Output + e.Log)
	switch {
	case e.Action == "build-fail":
		j.fail("the build of " + e.ImportPath)
	case e.Action == "fail" && e.Test != "":
		j.fail(e.Test)
	case e.Action == "fail":
		j.takeOutput("\n")
		j.failPackage(e.Package)
	}
	return true
}

// abandonEvent gives up on lines that never became JSON, and takes them as text.
func (j *job) abandonEvent() {
	lines := j.event
	j.event = nil
	if len(lines) > 0 && strings.Contains(lines[0], `"Action"`) {
		j.warn(j.line, "a JSON event on or before this line is cut short, and is left out")
		lines = lines[1:]
	}
	for _, line := range lines {
		j.take(line)
	}
}

// takeOutput joins the pieces that events carry, which go test cuts wherever it flushes.
func (j *job) takeOutput(output string) {
	for piece := range strings.Lines(output) {
		if j.output += piece; strings.HasSuffix(piece, "\n") || len(j.output) > maxLine {
			j.take(plain(j.output))
			j.output = ""
		}
	}
}
