package main

import (
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A schema is the part of JSON Schema that gives ACP's types their shape.
type schema struct {
	Defs       members   `json:"$defs"`
	Ref        string    `json:"$ref"`
	Title      string    `json:"title"`
	Type       any       `json:"type"` // a name, or a list of them
	Format     string    `json:"format"`
	Const      any       `json:"const"`
	Items      *schema   `json:"items"`
	Properties members   `json:"properties"`
	Required   []string  `json:"required"`
	AllOf      []*schema `json:"allOf"`
	AnyOf      []*schema `json:"anyOf"`
	OneOf      []*schema `json:"oneOf"`
	Not        *schema   `json:"not"`
	Additional *schema   `json:"additionalProperties"`
	Side       string    `json:"x-side"`
	Method     string    `json:"x-method"`

	DefaultOnError   bool `json:"x-deserialize-default-on-error"`
	DefaultOnNull    bool `json:"x-deserialize-default-on-null"`
	SkipInvalidItems bool `json:"x-deserialize-skip-invalid-items"`
}

// tolerance returns the marks that tell package acp what to tolerate in a member.
func (s *schema) tolerance() (marks []string) {
	if s.DefaultOnError {
		marks = append(marks, "defaultOnError")
	}
	if s.DefaultOnNull {
		marks = append(marks, "defaultOnNull")
	}
	if s.SkipInvalidItems {
		marks = append(marks, "skipInvalid")
	}
	return marks
}

// UnmarshalJSON reads the schema true as the empty one, which means the same.
func (s *schema) UnmarshalJSON(data []byte) error {
	if string(data) == "true" {
		return nil
	}
	type plain schema
	return json.Unmarshal(data, (*plain)(s))
}

// kind is the schema's type. In a list, ACP's schema puts "null" last.
func (s *schema) kind() string {
	if names, ok := s.Type.([]any); ok {
		return names[0].(string)
	}
	name, _ := s.Type.(string)
	return name
}

// alternatives are the schemas to choose from, null aside.
func (s *schema) alternatives() []*schema {
	return slices.DeleteFunc(slices.Concat(s.AnyOf, s.OneOf), func(a *schema) bool { return a.Type == "null" })
}

// target names the definition that s refers to, if any.
func (s *schema) target() string {
	switch alternatives := s.alternatives(); {
	case s.Ref != "":
		return path.Base(s.Ref)
	case len(s.AllOf) == 1:
		return s.AllOf[0].target()
	case len(alternatives) == 1:
		return alternatives[0].target()
	}
	return ""
}

// tag returns the member, if any, whose constant value marks an alternative.
func (s *schema) tag() (name, value string) {
	for _, p := range s.Properties {
		if value, ok := p.Const.(string); ok {
			return p.name, value
		}
	}
	return "", ""
}

// members are named schemas in the order written, which becomes that of fields.
type members []member

type member struct {
	name string
	*schema
}

func (m *members) UnmarshalJSON(data []byte) error {
	var failure error
	err := jsonscan.Members(data, func(name, value []byte) {
		s := new(schema)
		failure = errors.Join(failure, json.Unmarshal(value, s))
		*m = append(*m, member{string(name), s})
	})
	return errors.Join(err, failure)
}

var (
	wordSyntax  = regexp.MustCompile(`[A-Z]?[a-z0-9]+`)
	initialisms = []string{"fs", "http", "id", "mcp", "sse", "uri", "url"}
)

// goName spells a name of the schema as an exported Go name.
func goName(name string) string {
	var b strings.Builder
	for _, word := range wordSyntax.FindAllString(name, -1) {
		if slices.Contains(initialisms, strings.ToLower(word)) {
			b.WriteString(strings.ToUpper(word))
		} else {
			b.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return b.String()
}
