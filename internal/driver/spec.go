// Package driver starts a subject as a child process, and speaks raw frames to it.
package driver

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/kballard/go-shellquote"

	"github.com/acp-bench/acp-bench/internal/mask"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A Spec says how to start a subject, and under what name it takes part.
type Spec struct {
	matrix.Contender
	Command   []string
	Dir       string   // where it runs, and where a relative program path starts; the driver's own if empty
	Env       []string // added to the driver's own
	Revision  string   // what Dir is a copy of, if anything
	Reference bool     // timed without passing the suite, and never ranked
	Program   *Program // set for a program that is no subject
	// Earlier marks an earlier build of a built-in contender, which cannot act
	// out the cases that were added after it.
	Earlier bool
	// Timeout is how long a reply may take in the suite, or zero for its own limit.
	Timeout time.Duration
}

// Builtin returns the Spec of a contender served by the acp-bench program exe.
func Builtin(exe string, c matrix.Contender) Spec {
	command := []string{exe, "serve", "--strategy", c.Strategy}
	if c.Codec != matrix.NoCodec {
		command = append(command, "--codec", c.Codec)
	}
	return Spec{Contender: c, Command: command, Reference: c.IsReference()}
}

// A name ends a benchmark's name, where a slash, a space or an equals sign has a meaning.
var nameSyntax = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.+@-]*$`)

// ParseSpecs reads outside subjects, each given as NAME=CMD with a name of its own.
func ParseSpecs(texts []string) (specs []Spec, err error) {
	for _, text := range texts {
		name, command, ok := strings.Cut(text, "=")
		switch {
		case !ok:
			return nil, fmt.Errorf("%q is not NAME=CMD, such as mine='python3 subject.py'", text)
		case !nameSyntax.MatchString(name) || utf8.RuneCountInString(name) > 64:
			return nil, fmt.Errorf("%q cannot name a subject; use up to 64 letters, digits and _ . + @ -", name)
		case slices.Contains(matrix.References, name):
			return nil, fmt.Errorf("%q is the name of a built-in reference; choose another", name)
		case slices.ContainsFunc(specs, func(s Spec) bool { return s.Strategy == name }):
			return nil, fmt.Errorf("two subjects are named %q; give each its own name", name)
		}
		words, err := SplitCommand(command)
		if err != nil {
			return nil, err
		}
		specs = append(specs, Spec{Contender: matrix.Contender{Strategy: name, Codec: matrix.OwnCodec}, Command: words})
	}
	return specs, nil
}

// SplitCommand splits a command into words as a POSIX shell would, with no
// expansion but of a leading ~/, which is how a stored command gives the home folder.
// On Windows a backslash stands for itself, as it does in paths.
func SplitCommand(command string) ([]string, error) {
	const standIn = "\x00" // cannot occur in an argument
	text := command
	if runtime.GOOS == "windows" {
		text = strings.ReplaceAll(text, `\`, standIn)
	}
	words, err := shellquote.Split(text)
	if err != nil {
		return nil, fmt.Errorf("cannot split the command %q: %s", mask.Line(command), strings.ToLower(err.Error()))
	}
	if len(words) == 0 {
		return nil, fmt.Errorf("the command %q is empty", command)
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, standIn, `\`)
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(word, "~/") {
			words[i] = home + words[i][1:]
		}
	}
	return words, nil
}
