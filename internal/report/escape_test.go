package report

import (
	"encoding/csv"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// hostile is markup in every format at once.
const hostile = "=1+1;@a\"'><b id=planted>]]>--><!--<script>console.log(1)<\\script>|`x`[a](b)\x1b[2J\x00\u202e\u009b\xff\r\n#世界&amp;"

// hostileRun has text in every place where a user or an outside program puts any.
func hostileRun(text string) *record.Run {
	run := sampleRun()
	outside := matrix.Contender{Strategy: text, Codec: matrix.OwnCodec}
	run.ID, run.Preset, run.Go, run.Commit.Hash, run.Machine.CPU, run.Machine.OS = text, text, text, text, text, text
	run.Command, run.Warnings = []string{"acp-bench", text}, []string{text}
	run.Notes, run.Project.Hash = []string{text}, text
	run.Settings[text], run.Modules[text] = text, text
	run.Subjects = []record.Subject{{Contender: outside, Name: text, Version: text, Command: []string{text}}}
	run.Sources[0].Strategy, run.Loads[0].Contender, run.Cold[0].Contender = text, outside, outside
	run.Excluded = append(run.Excluded, record.Exclusion{Contender: outside, Path: matrix.WS, Reason: text, Failed: true})
	for _, required := range []bool{true, false} {
		run.Suite = append(run.Suite, record.Finding{Subject: text + "2", Transport: text, Case: text, Status: record.Fail, Required: required, Detail: text, Why: text})
	}
	for i, s := range run.Series {
		if s.Outside() {
			run.Series[i].Contender = outside
		}
		if s.Cell.Shape == matrix.File {
			run.Series[i].Cell.Shape = matrix.Shape(text)
		}
	}
	run.Profiles = []record.Profile{{
		Name: text, Stages: map[string]float64{text: 0.5, "gc": 0.5}, Top: []record.Function{{Name: text}}, Files: map[string]string{text: text},
		Flame: &record.Frame{Name: text, Stage: text, Samples: 1},
	}}
	return run
}

func TestUsersTextStaysText(t *testing.T) {
	all := everything(t, hostileRun(hostile))
	assert.NotContains(t, all[HTMLFile], "<b id=")

	// What is left of the Markdown without its code spans and escapes.
	live := regexp.MustCompile("(?s)\\\\.|\n```+\n.*?\n```+\n").ReplaceAllString(all[MarkdownFile], "")
	live = regexp.MustCompile(`<summary>[^<]*</summary>|</?details>|<!-- acp-bench report [\w+/= ]+-->|!\[.*\]\(\w+\.svg\)|\[!WARNING\]`).ReplaceAllString(live, "")
	assert.NotRegexp(t, "[<`\\[]|@a|(?m)^#世", live)

	records, err := csv.NewReader(strings.NewReader(all["csv"])).ReadAll()
	require.NoError(t, err)
	for _, fields := range records {
		for _, f := range fields {
			if _, err := strconv.ParseFloat(f, 64); err != nil {
				assert.NotRegexp(t, `(^|;)\s*[-+=@]`, f)
			}
		}
	}
}

func TestLongTextIsContained(t *testing.T) {
	everything(t, hostileRun(strings.Repeat("世`界*", 400)))
}
