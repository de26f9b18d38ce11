package main

import (
	"slices"
	"strings"
)

// A union becomes a sealed interface.
type union struct {
	Name, Doc string
	Tag       string // the member that tells the variants apart, if any
	Variants  []variant
	Variant   map[string]variant // the same, by name
}

type variant struct {
	Name     string   // the exported type; the one that is encoded, with its tag, is "wire" and this
	Tag      string   // the tag's value, if it has one
	Required []string // without a tag, the members by which it is known
}

func isUnion(s *schema) bool {
	alternatives := s.alternatives()
	return len(alternatives) > 0 && !slices.ContainsFunc(alternatives, func(a *schema) bool {
		return a.kind() != "object" && a.kind() != "array" && a.target() == ""
	})
}

// refinesMember reports whether the alternatives of s only list the values of a
// member that s has anyway. One struct then serves for all of them.
func refinesMember(s *schema) bool {
	tag, _ := s.alternatives()[0].tag()
	return slices.ContainsFunc(s.Properties, func(p member) bool { return p.name == tag })
}

func (m *model) declareUnion(name string, s *schema) {
	u := &union{Name: name, Doc: "is", Variant: map[string]variant{}}
	if s.Method != "" {
		u.Doc = describe(name, s) + ":"
	}
	m.Unions = append(m.Unions, u)
	m.Underlying[name], m.Union[name] = "interface", u
	outer := m.open
	m.open = map[string]bool{} // a type may hold itself by way of an interface
	defer func() { m.open = outer }()
	for _, a := range s.alternatives() {
		v := variant{Name: m.declareVariant(name, s, a)}
		if member, value := a.tag(); member != "" {
			u.Tag, v.Tag = member, value
		} else {
			v.Required = slices.Concat(s.Required, a.Required)
			if def := a.target(); def != "" {
				v.Required = append(v.Required, m.defs[def].Required...)
			} else if a.Items != nil {
				v.Required = m.defs[a.Items.target()].Required
			}
		}
		u.Variants, u.Variant[v.Name] = append(u.Variants, v), v
	}
}

// declareVariant declares the type for alternative a of the union s. Each has a
// type of its own, so that a type switch can tell them apart.
func (m *model) declareVariant(union string, s, a *schema) string {
	_, tag := a.tag()
	def, doc := a.target(), "is a variant of ["+union+"]"
	name := union + goName(a.Title) + goName(tag)
	shared := slices.ContainsFunc(s.alternatives(), func(b *schema) bool { return b != a && b.target() == def })
	switch {
	case a.Not != nil && len(a.Not.alternatives()) > 0: // none of the known tags
		m.declarePlain(name, "map[string]any", doc+" with a tag that this version does not know")
	case a.kind() == "array":
		m.declarePlain(name, m.typeOf(a), doc)
	case def == "":
		m.declareStruct(name, doc, s, a)
	case shared:
		name = m.declareStruct(goName(tag), doc, m.defs[def]).Name
	case len(s.Properties) == 0:
		name = m.declare(def)
	default:
		name = goName(def)
		scopes := m.optionalParts(m.defs[def])
		st := m.declareStruct(name, doc, append([]*schema{s, m.defs[def]}, scopes...)...)
		m.markScopes(st, m.defs[def])
	}
	return name
}

// optionalParts returns the definitions that the alternatives of s refer to,
// with no member required.
func (m *model) optionalParts(s *schema) []*schema {
	var parts []*schema
	for _, a := range s.alternatives() {
		if def := a.target(); def != "" {
			parts = append(parts, &schema{Properties: m.defs[def].Properties})
		}
	}
	return parts
}

// markScopes marks the fields of which the alternatives of s need at least one.
func (m *model) markScopes(st *structure, s *schema) {
	var names []string
	for _, a := range s.alternatives() {
		required := m.defs[a.target()].Required
		if len(required) != 1 {
			m.fail("%s: an alternative must require exactly one member", st.Name)
			return
		}
		i := slices.IndexFunc(st.Fields, func(f field) bool { return f.Name == goName(required[0]) })
		st.Fields[i].Marks = append(st.Fields[i].Marks, "either")
		names = append(names, st.Fields[i].Name)
	}
	if names != nil {
		st.Doc += ". It needs " + strings.Join(names, " or ")
	}
}

// declareFlat declares a union as one struct with a tag field. Results are
// declared so, because a codec cannot decode into an interface.
func (m *model) declareFlat(name string, s *schema) {
	tag, _ := s.alternatives()[0].tag()
	var values []*schema
	for _, a := range s.alternatives() {
		values = append(values, a.Properties[0].schema)
	}
	tagType := strings.TrimSuffix(name, "Response") + goName(tag)
	m.declareEnum(tagType, values)
	st := m.declareStruct(name, describe(name, s), append(m.optionalParts(s), s)...)
	st.Fields = slices.Insert(st.Fields, 0, field{Name: goName(tag), Type: tagType, Member: tag})
}
