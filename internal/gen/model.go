package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A model is the Go declarations for the types that ACP's methods can reach.
type model struct {
	Sides   []side
	Plains  []plain
	Enums   []enum
	Structs []*structure
	Unions  []*union

	// These are by Go name, and so a template takes them in that order.
	Underlying map[string]string // another type, "struct" or "interface"
	Struct     map[string]*structure
	Union      map[string]*union

	defs map[string]*schema
	open map[string]bool // the definitions that are being declared, since the last union
	err  error
}

// A side is the agent or the client, with the methods that it serves.
type side struct {
	Name, Other string
	Methods     []method
}

// A method with no Result is a notification.
type method struct{ Name, Wire, Params, Result string }

// A plain is a named type that is neither a struct nor a sealed union.
type plain struct{ Name, Type, Doc string }

type enum struct {
	Name   string
	Values []string
	Open   bool // other values are valid too
}

type structure struct {
	Name, Doc string
	Fields    []field
}

type field struct {
	Name, Type string
	Member     string   // its name in JSON
	Omit       string   // what follows that in its tag, if it is optional
	Marks      []string // for the acp tag
}

const (
	omitEmpty = ",omitempty"
	omitZero  = ",omitzero"
)

// clearable are the members for which null means "clear it" and absence means
// "leave it". The schema says so only in prose.
var clearable = []string{
	"SessionInfoUpdate.title", "SessionInfoUpdate.updatedAt",
	"CompactionUpdate.summary", "CompactionUpdate.error",
	"SubagentUpdate.title", "SubagentUpdate.description", "SubagentUpdate.capabilities",
	"SubagentUpdate.state", "SubagentUpdate.cwd", "SubagentUpdate.additionalDirectories",
	"SessionMessage.senderSessionId", "SessionMessage.recipientSessionId",
	"SessionMessage.senderMessageId", "SessionMessage.recipientMessageId", "SessionMessage.content",
}

func build(defs members) *model {
	m := &model{
		Underlying: map[string]string{}, Struct: map[string]*structure{}, Union: map[string]*union{},
		defs: map[string]*schema{}, open: map[string]bool{},
	}
	for _, d := range defs {
		m.defs[d.name] = d.schema
	}
	for _, s := range []side{{Name: "Agent", Other: "Client"}, {Name: "Client", Other: "Agent"}} {
		for _, d := range defs {
			if goName(d.Side) == s.Name && !isResult(d.name) {
				s.Methods = append(s.Methods, m.method(d))
			}
		}
		m.Sides = append(m.Sides, s)
	}
	return m
}

func isResult(name string) bool { return strings.HasSuffix(name, "Response") }

func (m *model) method(params member) method {
	name, isRequest := strings.CutSuffix(params.name, "Request")
	if name = strings.TrimSuffix(name, "Notification"); name == "Session" {
		name = goName(params.Method)
	}
	out := method{Name: name, Wire: params.Method, Params: m.declare(params.name)}
	if isRequest {
		out.Result = m.declare(name + "Response")
	}
	return out
}

func (m *model) fail(format string, args ...any) {
	m.err = errors.Join(m.err, fmt.Errorf(format, args...))
}

// declare adds a definition and all that it uses, and returns its Go name.
func (m *model) declare(def string) string {
	name, s := goName(def), m.defs[def]
	if m.open[name] { // encoders count depth only at interfaces
		m.fail("%s holds itself, so an encoder could not stop at a cycle", def)
		return name
	}
	m.open[name] = true
	defer delete(m.open, name)

	if s == nil {
		m.fail("%s is not defined", def)
		return name
	}
	switch alternatives := s.alternatives(); {
	case m.Underlying[name] != "":
	case isEnum(s):
		m.declareEnum(name, alternatives)
	case len(alternatives) > 0 && alternatives[0].Const != nil: // numbers, of which some have names
		m.declarePlain(name, m.typeOf(alternatives[0]), describe(def, s))
	case isUnion(s) && refinesMember(s):
		m.declareStruct(name, describe(def, s), append([]*schema{s}, m.optionalParts(s)...)...)
	case isUnion(s) && isResult(def):
		m.declareFlat(name, s)
	case isUnion(s):
		m.declareUnion(name, s)
	case len(alternatives) > 0:
		var types []string
		for _, a := range alternatives {
			types = append(types, m.typeOf(a))
		}
		m.declarePlain(name, "any", "holds one of: "+strings.Join(types, ", "))
	case s.kind() == "object":
		m.declareStruct(name, describe(def, s), s)
	default:
		m.declarePlain(name, m.typeOf(s), describe(def, s))
	}
	return name
}

func (m *model) declarePlain(name, t, doc string) {
	m.Plains = append(m.Plains, plain{name, t, doc})
	m.Underlying[name] = t
}

func describe(def string, s *schema) string {
	switch {
	case s.Method == "":
		return "is the schema's " + def
	case isResult(def):
		return "is the result of " + s.Method
	}
	return "is the params of " + s.Method
}

func isEnum(s *schema) bool {
	alternatives := s.alternatives()
	return len(alternatives) > 0 && !slices.ContainsFunc(alternatives, func(a *schema) bool { return a.kind() != "string" })
}

func isOpen(alternatives []*schema) bool {
	return slices.ContainsFunc(alternatives, func(a *schema) bool { return a.Const == nil })
}

func (m *model) declareEnum(name string, alternatives []*schema) {
	e := enum{Name: name, Open: isOpen(alternatives)}
	for _, a := range alternatives {
		if value, ok := a.Const.(string); ok {
			e.Values = append(e.Values, value)
		}
	}
	m.Enums = append(m.Enums, e)
	m.Underlying[name] = "string"
}

// declareStruct adds a struct with the members of all the parts, _meta last.
func (m *model) declareStruct(name, doc string, parts ...*schema) *structure {
	st := &structure{Name: name, Doc: doc}
	m.Structs = append(m.Structs, st)
	m.Underlying[name], m.Struct[name] = "struct", st
	var meta *schema
	for _, part := range parts {
		for _, p := range part.Properties {
			if p.name == "_meta" {
				meta = p.schema
			} else if p.Const == nil {
				st.Fields = append(st.Fields, m.field(name, p, slices.Contains(part.Required, p.name)))
			}
		}
	}
	if meta != nil {
		st.Fields = append(st.Fields, field{"Meta", "map[string]any", "_meta", omitEmpty, meta.tolerance()})
	}
	return st
}

// field gives an optional member a type in which absent differs from empty.
func (m *model) field(owner string, p member, required bool) field {
	f := field{goName(p.name), m.typeOf(p.schema), p.name, omitEmpty, p.tolerance()}
	if p.kind() != "array" && (p.SkipInvalidItems || required && f.Marks != nil) {
		m.fail("%s.%s: its tolerance is supported only for an array", owner, p.name)
	}
	switch def := m.defs[p.target()]; {
	case required:
		f.Omit = ""
	case strings.HasPrefix(f.Type, "[]") || strings.HasPrefix(f.Type, "map["):
		f.Omit = omitZero
	case f.Type == "any":
	case def != nil && len(def.alternatives()) > 0 && (!isEnum(def) || !isOpen(def.alternatives())):
		// An interface can be nil, and a closed enum has no empty value.
	default:
		f.Type = "*" + f.Type
	}
	if slices.Contains(clearable, owner+"."+p.name) {
		f.Type, f.Omit, f.Marks = "*"+f.Type, omitEmpty, append(f.Marks, "clearable")
	}
	return f
}

func (m *model) typeOf(s *schema) string {
	if def := s.target(); def != "" {
		return m.declare(def)
	}
	switch kind := s.kind(); {
	case kind == "" && len(s.alternatives()) == 0:
		return "any"
	case kind == "string":
		return "string"
	case kind == "boolean":
		return "bool"
	case kind == "number":
		return "float64"
	case kind == "integer" && s.Format != "":
		return s.Format
	case kind == "array":
		return "[]" + m.typeOf(s.Items)
	case kind == "object" && s.Additional != nil:
		return "map[string]" + m.typeOf(s.Additional)
	}
	m.fail("no Go type for an inline schema of type %v", s.Type)
	return "any"
}

// HoldsUnion reports whether a field of st is a union, or a collection of them.
// No codec can decode those unaided.
func (m *model) HoldsUnion(st *structure) bool {
	return slices.ContainsFunc(st.Fields, func(f field) bool {
		return m.Union[f.Type[strings.LastIndexAny(f.Type, "]*")+1:]] != nil
	})
}
