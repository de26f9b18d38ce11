package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/driver"
)

// A sample is a fenced block of the manual under a comment that names its command,
// which may end in head or tail. A first line with a prompt is the author's own.
//
//	<!-- output of: acp-bench report results/reference | tail -n 5 -->
var (
	sampleMark  = "<!-- output of:"
	sampleBlock = regexp.MustCompile("(?m)^(" + sampleMark + ` acp-bench ((?:check|report|compare|history|payloads) [^|\n]*?)(?: \| (head|tail) -n (\d+))? -->` +
		"\n+```\\w*\n(?:\\$ .*\n)?)((?s:.*?))^```$")
)

func TestManualShowsRealOutput(t *testing.T) {
	t.Chdir(filepath.Join("..", ".."))
	pages, err := filepath.Glob("docs/*.md")
	require.NoError(t, err)
	samples := 0
	for _, page := range append(pages, "README.md") {
		data, err := os.ReadFile(page)
		require.NoError(t, err)
		written := string(data)
		require.Len(t, sampleBlock.FindAllString(written, -1), strings.Count("\n"+written, "\n"+sampleMark),
			"%s: a sample needs a report, compare, history or payloads command, and a fenced block below it", page)
		fresh := sampleBlock.ReplaceAllStringFunc(written, func(block string) string {
			samples++
			m := sampleBlock.FindStringSubmatch(block)
			return m[1] + excerpt(output(t, m[2]), m[3], m[4]) + "```"
		})
		if *update && fresh != written {
			require.NoError(t, os.WriteFile(page, []byte(fresh), 0o666))
		} else {
			assert.Equal(t, fresh, written, "%s is stale; run go test ./internal/cli -run Manual -update", page)
		}
	}
	assert.NotZero(t, samples)
}

func output(t *testing.T, command string) string {
	var stdout, stderr bytes.Buffer
	args, err := driver.SplitCommand(command)
	require.NoError(t, err)
	status := Execute(t.Context(), catalog.Builtin, args, &stdout, &stderr)
	require.Contains(t, []int{exitOK, exitFailed}, status, "acp-bench %s: %s", command, &stderr)
	return stdout.String()
}

func excerpt(text, end, count string) string {
	lines := slices.Collect(strings.Lines(text))
	n, _ := strconv.Atoi(count)
	switch n = min(n, len(lines)); end {
	case "head":
		lines = lines[:n]
	case "tail":
		lines = lines[len(lines)-n:]
	}
	return strings.Join(lines, "")
}
