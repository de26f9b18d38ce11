// Package jsondiff finds the first difference in meaning between two JSON texts.
// The order of members and the spelling of numbers and strings are free. Its
// errors give a path and quote no values, which may be secret.
package jsondiff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/jsonscan/jsonread"
)

// An Adjustment changes two values before they are compared. It is given maps,
// slices and [json.Number]s.
type Adjustment func(want, got any)

// Compare returns the first difference between two texts, as a path from root, or nil.
func Compare(root string, want, got []byte, adjustments ...Adjustment) error {
	if len(adjustments) == 0 && bytes.Equal(want, got) {
		return nil
	}
	var values [2]any
	for i, data := range [][]byte{want, got} {
		r, err := jsonread.New(data)
		if err != nil {
			return fmt.Errorf("cannot compare %s: %w", root, err)
		}
		values[i] = r.Verbatim()
	}
	for _, adjust := range adjustments {
		adjust(values[0], values[1])
	}
	if d := differ(values[0], values[1]); d != "" {
		return fmt.Errorf("%s%s", root, d)
	}
	return nil
}

// AllowAddedMeta overlooks members that were added to an object's own _meta, as
// MCP servers add theirs to every result. A _meta further in stays exact.
func AllowAddedMeta(want, got any) {
	const name = "_meta"
	wanted, isObject := want.(map[string]any)
	object, _ := got.(map[string]any)
	meta, hasMeta := object[name].(map[string]any)
	if !isObject || !hasMeta {
		return
	}
	if wanted[name] == nil {
		wanted[name] = map[string]any{}
	}
	own, _ := wanted[name].(map[string]any)
	maps.DeleteFunc(meta, func(member string, _ any) bool {
		_, isOwn := own[member]
		return !isOwn
	})
}

// differ returns a path and what is wrong there, or "" if nothing is.
func differ(want, got any) string {
	if kindOf(want) != kindOf(got) {
		return fmt.Sprintf(": want %s, got %s", kindOf(want), kindOf(got))
	}
	switch want := want.(type) {
	case map[string]any:
		return differInMembers(want, got.(map[string]any))
	case []any:
		got := got.([]any)
		for i := range min(len(want), len(got)) {
			if d := differ(want[i], got[i]); d != "" {
				return fmt.Sprintf("[%d]%s", i, d)
			}
		}
		if len(want) != len(got) {
			return fmt.Sprintf(": want %d elements, got %d", len(want), len(got))
		}
	case string:
		if got := got.(string); want != got {
			same := 0
			for same < min(len(want), len(got)) && want[same] == got[same] {
				same++
			}
			return fmt.Sprintf(": the text differs from byte %d on (want %d bytes, got %d)", same+1, len(want), len(got))
		}
	case json.Number:
		if !sameNumber(string(want), string(got.(json.Number))) {
			return ": the number differs"
		}
	case bool:
		if want != got {
			return ": the boolean differs"
		}
	}
	return ""
}

func kindOf(v any) jsonread.Kind {
	switch v.(type) {
	case map[string]any:
		return jsonread.Object
	case []any:
		return jsonread.Array
	case string:
		return jsonread.String
	case json.Number:
		return jsonread.Number
	case bool:
		return jsonread.Bool
	}
	return jsonread.Null
}

// differInMembers goes in order of name, so that its answer never varies.
func differInMembers(want, got map[string]any) string {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		value, ok := got[name]
		if !ok {
			return step(name) + ": missing"
		}
		if d := differ(want[name], value); d != "" {
			return step(name) + d
		}
	}
	if len(got) > len(want) {
		for _, name := range slices.Sorted(maps.Keys(got)) {
			if _, ok := want[name]; !ok {
				return step(name) + ": not in the payload"
			}
		}
	}
	return ""
}

var fieldName = regexp.MustCompile(`^[A-Za-z_]{1,24}$`)

// step hides a name that looks more like data than like the name of a field.
func step(name string) string {
	if fieldName.MatchString(name) {
		return "." + name
	}
	return fmt.Sprintf(".(a name of %d bytes)", len(name))
}

// sameNumber holds an integer to its exact value, and any other number to the
// nearest float64.
func sameNumber(want, got string) bool {
	w, errWant := strconv.ParseFloat(want, 64)
	g, _ := strconv.ParseFloat(got, 64)
	if want == got || w != g || errWant == nil && strings.ContainsAny(want, ".eE") {
		return w == g
	}
	exactWant, okWant := new(big.Rat).SetString(want)
	exactGot, okGot := new(big.Rat).SetString(got)
	return okWant && okGot && exactWant.Cmp(exactGot) == 0
}
