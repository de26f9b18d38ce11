package acp

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A union says how to tell the variants of a sealed interface apart.
type union struct {
	tag      string // the name of the member that does so, if any
	variants []variant
}

type variant struct {
	wire     reflect.Type // the type that implements the interface
	tag      string
	required []string // without a tag, the members that it or its first element has
}

// A closedEnum is a string type that has no other valid values.
type closedEnum interface{ values() []string }

// A member is a field of a generated struct.
type member struct {
	name      string
	index     []int
	required  bool
	clearable bool // null is kept, as a pointer to nil
	either    bool // one of the members so marked is required

	// What the schema has a reader tolerate. The default is absence or, if the
	// member is required, an empty array.
	defaultOnError bool
	defaultOnNull  bool
	skipInvalid    bool // items
}

var memberCache sync.Map // reflect.Type to []member

func membersOf(t reflect.Type) []member {
	if members, ok := memberCache.Load(t); ok {
		return members.([]member)
	}
	var members []member
	for f := range t.Fields() {
		// Not reflect.VisibleFields, to which the variant Content hides its field Content.
		if f.Anonymous && f.Type.Kind() == reflect.Struct {
			for _, m := range membersOf(f.Type) {
				m.index = slices.Concat(f.Index, m.index)
				members = append(members, m)
			}
		} else if name, options, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && f.IsExported() {
			marks := strings.Split(f.Tag.Get("acp"), ",")
			members = append(members, member{
				name:           name,
				index:          f.Index,
				required:       options == "",
				clearable:      slices.Contains(marks, "clearable"),
				either:         slices.Contains(marks, "either"),
				defaultOnError: slices.Contains(marks, "defaultOnError"),
				defaultOnNull:  slices.Contains(marks, "defaultOnNull"),
				skipInvalid:    slices.Contains(marks, "skipInvalid"),
			})
		}
	}
	memberCache.Store(t, members)
	return members
}

// A shapeError says where a value departs from the schema. It quotes no value.
type shapeError struct{ path, problem string }

func (e *shapeError) Error() string {
	if e.path == "" {
		return e.problem
	}
	return strings.TrimPrefix(e.path, ".") + ": " + e.problem
}

func problem(format string, args ...any) *shapeError {
	return &shapeError{problem: fmt.Sprintf(format, args...)}
}

func (e *shapeError) inMember(name string) *shapeError {
	e.path = "." + name + e.path
	return e
}

func (e *shapeError) inElement(i int) *shapeError {
	e.path = fmt.Sprintf("[%d]%s", i, e.path)
	return e
}
