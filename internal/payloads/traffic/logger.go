package traffic

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// An origin is what a logger wrote beside a message, in the log's own words.
// Either may be unknown, and so empty.
type origin struct {
	server    string // which of several connections it belongs to
	direction string // equal for the messages that one side sent
}

const (
	arrows = `<[-<=]+|[->=]+>|[←→]`
	verbs  = `(?i:sen[dt]|sending|writ(?:e|ing)|wrote|out|outgoing|outbound|stdout|tx|` +
		`recv|receiv(?:e|ed|ing)|read|reading|in|incoming|inbound|stdin|rx)`
)

var (
	// serverName matches "[name]", "server=name" and, as docker compose has it, "name |".
	serverName = regexp.MustCompile(`\[(\pL[^\]]*)\]|\b(?i:server(?:_?name)?|logger)="?([^\s"]+)|^(\pL\S*) +\|`)
	logLevel   = regexp.MustCompile(`^(?i:trace|debug|info|notice|warn|warning|error) *$`)
	direction  = regexp.MustCompile(arrows + `|^[<>]|\b(?:(?i:client|server|agent|host)|` + verbs + `)\b`)
	// flow matches a direction beside a name, and not a part of one such as "read-only".
	flow = regexp.MustCompile(arrows + `|(?:^|[ :])` + verbs + `(?:$|[ :])`)
)

// with adds what the text before a message says of it.
func (o origin) with(lead string) origin {
	if lead == "" {
		return o
	}
	var names []string
	lead = serverName.ReplaceAllStringFunc(lead, func(text string) string {
		name := cmp.Or(serverName.FindStringSubmatch(text)[1:]...)
		if rest := strings.Fields(direction.ReplaceAllString(name, " ")); len(rest) == 0 || flow.MatchString(name) {
			slices.Sort(rest) // [editor -> notes] and [notes -> editor] are one connection
			names = append(names, rest...)
			return text
		}
		if !logLevel.MatchString(name) {
			names = append(names, name)
		}
		return " "
	})
	return origin{
		server:    cmp.Or(strings.Join(names, " "), o.server),
		direction: cmp.Or(strings.ToLower(strings.Join(direction.FindAllString(lead, -1), " ")), o.direction),
	}
}

// cutMark matches what loggers leave in place of the part of a message that they drop.
var cutMark = regexp.MustCompile(`(?i)\d (?:more )?(?:chars|characters|bytes) (?:truncated|omitted)|` +
	`(?:truncated|omitted):? [\d,]+ (?:chars|characters|bytes)|(?:\.\.\.|…) ?[\[(<]truncated|` +
	`[\[(<]truncated[\])>] ?(?:\.\.\.|…)|\.\.\. \(?\d+ more char`)

// isShortened looks for a cutMark near its key words only, since text may be huge.
func isShortened(text []byte) bool {
	const reach = 32
	for _, word := range []string{"runcated", "RUNCATED", "omitted", "more char"} {
		for at := 0; ; at += len(word) {
			i := bytes.Index(text[at:], []byte(word))
			if i < 0 {
				break
			}
			if at += i; cutMark.Match(text[max(0, at-reach):min(len(text), at+reach)]) {
				return true
			}
		}
	}
	return false
}
