package typed

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// A fault is the codec's refusal of one part of a value. It gains its path as
// the walk unwinds, so that a walk which finds none pays for none.
type fault struct {
	cause error
	path  []any // innermost first: a string for a member, an int for an element
}

// undecided ends a walk, and leaves the whole value to the codec.
var undecided = new(fault)

func (f *fault) under(name string) *fault { return f.step(name) }
func (f *fault) at(i int) *fault          { return f.step(i) }

// underKey calls no method of the key, and formats only a plain one.
func (f *fault) underKey(key reflect.Value) *fault {
	switch {
	case key.Kind() == reflect.String:
		return f.under(key.String())
	case key.CanInt():
		return f.under(fmt.Sprint(key.Int()))
	case key.CanUint():
		return f.under(fmt.Sprint(key.Uint()))
	}
	return f.under("<" + key.Type().String() + ">")
}

func (f *fault) step(s any) *fault {
	if f != undecided {
		f.path = append(f.path, s)
	}
	return f
}

func (f *fault) Unwrap() error { return f.cause }

// Error gives the path as jq would, cut short if it is as long as a cycle's.
func (f *fault) Error() string {
	if len(f.path) == 0 {
		return f.cause.Error()
	}
	const mostSteps, mostName = 16, 48
	var path strings.Builder
	for _, step := range slices.Backward(f.path[max(0, len(f.path)-mostSteps):]) {
		switch name, ok := step.(string); {
		case !ok:
			fmt.Fprintf(&path, "[%d]", step)
		case len(name) <= mostName && isWord(name):
			path.WriteString("." + name)
		default:
			fmt.Fprintf(&path, "[%.*q]", mostName, name)
		}
	}
	if len(f.path) > mostSteps {
		path.WriteString("…")
	}
	return "at " + path.String() + ": " + f.cause.Error()
}

func isWord(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}
