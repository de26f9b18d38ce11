package suite

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A reply is a frame taken apart, strictly. The peer's own parser is not used for
// this: it is under test, and it forgives what the suite must not.
type reply struct {
	jsonscan.Reply
	frame   []byte
	inArray bool // it came as the answer to a batch
}

func (r reply) failedWith(code int) bool { return r.Error != nil && r.Code == code }

// datum returns a member of the error's data, or nil.
func (r reply) datum(name string) []byte { return jsonscan.Lookup(r.Data, name) }

// report returns the result of a staged case, or the zero report.
func (r reply) report() (staged report) {
	_ = json.Unmarshal(r.Result, &staged)
	return staged
}

// show makes a subject's bytes fit to print: short, on one line, and with
// nothing that a terminal would act on.
func show[T ~string | ~[]byte](text T) string {
	const head, tail = 240, 60
	if len(text) <= 2*head {
		return visible(string(text))
	}
	// Neither end shows the half of a character that the cut leaves.
	start := strings.TrimRight(string(text[:head]), "\ufffd")
	end := strings.TrimLeft(string(text[len(text)-tail:]), "\ufffd")
	return visible(fmt.Sprintf("%s …%d bytes… %s", start, len(text)-len(start)-len(end), end))
}

var unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// visible spells out what cannot be printed, invalid bytes included.
func visible(text string) string {
	quoted := strconv.Quote(text)
	return unescape.Replace(quoted[1 : len(quoted)-1])
}
