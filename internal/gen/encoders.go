package main

import (
	"fmt"
	"strings"
)

// This file gives encoders.tmpl the statements that encode one value. The tests of
// package direct hold each encoder to encoding/json.

// under returns the type that underlies t: a literal type, "struct" or "interface".
func (m *model) under(t string) string {
	for m.Underlying[t] != "" {
		t = m.Underlying[t]
	}
	return t
}

// Present returns the condition on which an optional field of v is written.
func (m *model) Present(f field) string {
	switch t := m.under(f.Type); {
	case t == "string":
		return "v." + f.Name + ` != ""`
	case f.Omit == omitEmpty && strings.HasPrefix(t, "map["):
		return "len(v." + f.Name + ") != 0"
	}
	return "v." + f.Name + " != nil"
}

// Append returns statements that append x, an addressable expression of type t, to b.
func (m *model) Append(x, t string) string {
	if code := m.appendByCall(x, t); code != "" {
		return code
	}
	return fmt.Sprintf("if %s == nil {\nb = append(b, `null`...)\n} else {\n%s\n}", x, m.AppendNotNil(x, t))
}

// AppendNotNil is Append for an x that is known not to be nil.
func (m *model) AppendNotNil(x, t string) string {
	if code := m.appendByCall(x, t); code != "" {
		return code
	}
	if elem, ok := strings.CutPrefix(t, "*"); ok {
		return m.Append("*"+x, elem)
	}
	if elem, ok := strings.CutPrefix(m.under(t), "[]"); ok {
		i := string(rune('i' + strings.Count(x, "["))) // x may use the indexes of outer loops
		item := x
		if strings.HasPrefix(x, "*") {
			item = "(" + x + ")"
		}
		return fmt.Sprintf("b = append(b, '[')\nfor %[1]s := range %s {\nif %[1]s > 0 {\nb = append(b, ',')\n}\n%[3]s\n}\nb = append(b, ']')",
			i, x, m.Append(item+"["+i+"]", elem))
	}
	if elem, ok := strings.CutPrefix(m.under(t), "map[string]"); ok {
		return fmt.Sprintf("{\nstart := len(b)\nfor key, entry := range %s {\nb = appendKey(b, key)\n%s\n}\nb = closeObject(b, start)\n}",
			x, m.Append("entry", elem))
	}
	m.fail("no encoder for %s", t)
	return ""
}

// appendByCall returns "" unless there is one function that appends any value of type t.
func (m *model) appendByCall(x, t string) string {
	try := func(function, arguments string) string {
		return fmt.Sprintf("if b, err = append%s(b, %s); err != nil {\nreturn b, err\n}", function, arguments)
	}
	as := func(basic string) string {
		if t == basic {
			return x
		}
		return basic + "(" + x + ")"
	}
	if elem, ok := strings.CutPrefix(t, "*"); ok && m.under(elem) == "struct" {
		return try(elem, x+", depth")
	}
	switch m.under(t) {
	case "struct":
		return try(t, "&"+x+", depth")
	case "interface":
		return try(t, x+", depth")
	case "any":
		return try("Value", x+", depth")
	case "map[string]any":
		return try("Map", x+", depth")
	case "float64":
		return try("Float", as("float64"))
	case "string":
		return "b = escape.AppendQuoted(b, " + as("string") + ")"
	case "bool":
		return "b = strconv.AppendBool(b, " + as("bool") + ")"
	case "uint16", "uint32", "uint64":
		return "b = strconv.AppendUint(b, " + as("uint64") + ", 10)"
	case "int16", "int32", "int64":
		return "b = strconv.AppendInt(b, " + as("int64") + ", 10)"
	}
	return ""
}
