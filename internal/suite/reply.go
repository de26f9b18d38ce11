package suite

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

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
func show(text []byte) string {
	const head, tail = 240, 60
	if len(text) <= 2*head {
		return visible(text)
	}
	end, resume := head, len(text)-tail
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(text[end]); i++ {
		end--
	}
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(text[resume]); i++ {
		resume++
	}
	return fmt.Sprintf("%s …%d bytes… %s", visible(text[:end]), resume-end, visible(text[resume:]))
}

func visible(text []byte) string {
	var b strings.Builder
	for len(text) > 0 {
		c, n := utf8.DecodeRune(text)
		if unicode.IsPrint(c) && (c != utf8.RuneError || n > 1) {
			b.WriteRune(c)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(string(text[:n])), `"`))
		}
		text = text[n:]
	}
	return b.String()
}
