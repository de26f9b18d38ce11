package traffic

import (
	"reflect"
	"strings"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// An outline is the names and kinds of a result's members, which often show
// the method where ids do not. The zero outline shows nothing.
type outline struct {
	known   bool
	members []member
	guess   string // the one method whose result this looks like, if any
}

type member struct {
	name     string
	kind     byte // as jsonKind gives; in a type, 0 if any will do
	required bool
}

// maxMembers is more than any of ACP's results has.
const maxMembers = 16

func (m *message) outline() outline {
	if m.kind != result {
		return outline{}
	}
	return outlineOf(m.body)
}

func outlineOf(value []byte) outline {
	o := outline{known: true}
	_ = jsonscan.Members(value, func(name, value []byte) { // any other value has no members
		if len(o.members) < maxMembers && string(name) != "_meta" {
			o.members = append(o.members, member{name: string(name[:min(len(name), maxName)]), kind: jsonKind(value)})
		}
	})
	most := 0
	for _, t := range resultTypes {
		switch n, ok := o.compare(t.members); {
		case !ok || 2*n < len(o.members):
		case n > most:
			o.guess, most = t.method, n
		case n == most:
			o.guess = ""
		}
	}
	return o
}

// compare counts the members that a type declares, unless the result breaks its rules.
func (o outline) compare(declared []member) (n int, ok bool) {
	for _, want := range declared {
		present := false
		for _, got := range o.members {
			if got.name == want.name && got.kind != 'n' {
				if present = true; want.kind != 0 && got.kind != want.kind {
					return 0, false
				}
			}
		}
		if present {
			n++
		} else if want.required {
			return 0, false
		}
	}
	return n, true
}

// A fit is how well a result suits a method.
type fit int

const (
	misfit fit = iota
	possible
	match
)

func (o outline) fit(method string) fit {
	for _, t := range resultTypes {
		if !o.known || t.method != method {
			continue
		}
		switch n, ok := o.compare(t.members); {
		case !ok, n == 0 && o.guess != "":
			return misfit
		case n > 0:
			return match
		}
	}
	return possible
}

type resultType struct {
	method  string
	members []member
}

var resultTypes = describe(
	acp.MethodInitialize, acp.MethodAuthenticate, acp.MethodLogout,
	acp.MethodNewSession, acp.MethodLoadSession, acp.MethodListSessions, acp.MethodDeleteSession,
	acp.MethodResumeSession, acp.MethodCloseSession, acp.MethodSetSessionMode, acp.MethodSetSessionConfigOption,
	acp.MethodPrompt, acp.MethodRequestPermission, acp.MethodCreateElicitation,
	acp.MethodReadTextFile, acp.MethodWriteTextFile,
	acp.MethodCreateTerminal, acp.MethodTerminalOutput, acp.MethodReleaseTerminal,
	acp.MethodWaitForTerminalExit, acp.MethodKillTerminal,
)

func describe(methods ...string) []resultType {
	kinds := map[reflect.Kind]byte{reflect.String: '"', reflect.Bool: 't', reflect.Slice: '[', reflect.Map: '{'}
	var types []resultType
	for _, method := range methods {
		t := resultType{method: method}
		for field := range reflect.TypeOf(acp.NewResult(method)).Elem().Fields() {
			name, _, optional := strings.Cut(field.Tag.Get("json"), ",omit")
			t.members = append(t.members, member{name, kinds[field.Type.Kind()], !optional})
		}
		types = append(types, t)
	}
	return types
}
