package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/single"
)

// asMain, in the environment, makes the test binary a user's program with this Config.
const asMain = "BENCH_TEST_MAIN"

var mine = Config{
	Shapes: []Shape{
		{"notes", func(size int, seed uint64) any { return note{strings.Repeat(fmt.Sprint(seed%10), size), time.Now()} }},
		{"broken", func(int, uint64) any { return make(chan int) }},
	},
	Strategies: []Strategy{{"trusting", trusting{}}, {"once", single.Strategy{}}},
	Codecs:     []codec.Codec{renamed{codec.Std(), "wrapped"}},
}

// A note cannot be read back from its JSON, and differs from one process to the next.
type note struct {
	text string
	at   time.Time
}

var garbage []byte

const hookBytes = 64 << 10

// MarshalJSON allocates hookBytes, so that its calls can be counted from a run's figures.
func (n note) MarshalJSON() ([]byte, error) {
	garbage = make([]byte, hookBytes)
	return json.Marshal([]any{n.text, n.at})
}

type trusting struct{}

func (trusting) Prepare(_ codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	return r.Value(), nil
}

type renamed struct {
	codec.Codec
	name string
}

func (r renamed) Name() string { return r.name }

func command(t *testing.T, args ...string) (output string, status int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asMain+"=1")
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func TestAnOwnShapeIsHeldInItsOwnType(t *testing.T) {
	subjecttest.NeedTiming(t)
	dir := filepath.Join(t.TempDir(), "run")
	out, status := command(t, "run", "--shape", "notes", "--size", "10KB", "--path", "encode,memory", "--strategy", "gate,once,trusting",
		"--codec", "wrapped", "--rounds", "1", "--out", dir)
	require.Equal(t, 1, status, out)
	assert.Contains(t, out, "trusting/wrapped failed and was left out", "an own strategy must pass the suite")

	run, err := record.Read(dir)
	require.NoError(t, err)
	hookCalls := map[string]int{}
	for _, s := range run.Series {
		if s.Cell.Path == matrix.Encode {
			hookCalls[s.String()] = int(s.Samples[0].Values[record.BytesPerOp] / hookBytes)
		}
	}
	assert.Equal(t, map[string]int{"gate/wrapped": 2, "once/wrapped": 1, "unchecked/wrapped": 1, "floor": 0}, hookCalls)
}

func TestOwnShapesAreTheDefaultSelection(t *testing.T) {
	subjecttest.NeedTiming(t)
	out, status := command(t, "run", "--size", "100KB", "--out", filepath.Join(t.TempDir(), "run"))
	assert.Equal(t, 2, status)
	assert.Contains(t, out, "shape broken at size 100KB with seed 1: encoding/json cannot encode its chan int")
}

func TestCalibrateTakesOwnShapes(t *testing.T) {
	subjecttest.NeedTiming(t)
	out, status := command(t, "calibrate", "--only", "garbage", "--trials", "1", "--budget", "0s")
	require.Zero(t, status, out)
	assert.Contains(t, out, "shape=notes")
}

func TestABadConfigIsRefused(t *testing.T) {
	anything := func(int, uint64) any { return nil }
	for want, cfg := range map[string]Config{
		`"My Events" cannot name a shape`:     {Shapes: []Shape{{"My Events", anything}}},
		`already a shape named "file"`:        {Shapes: []Shape{{"file", anything}}},
		`already a shape named "twice"`:       {Shapes: []Shape{{"twice", anything}, {"twice", anything}}},
		`are for recorded traffic`:            {Shapes: []Shape{{"recorded-x", anything}}},
		`shape "empty" has no New`:            {Shapes: []Shape{{Name: "empty"}}},
		`already a strategy named "floor"`:    {Strategies: []Strategy{{"floor", trusting{}}}},
		`strategy "empty" has no Design`:      {Strategies: []Strategy{{Name: "empty"}}},
		`already a codec named "std"`:         {Codecs: []codec.Codec{codec.Std()}},
		`"encoding/json" cannot name a codec`: {Codecs: []codec.Codec{renamed{name: "encoding/json"}}},
		`a codec is nil`:                      {Codecs: []codec.Codec{nil}},
	} {
		_, err := cfg.catalog()
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, catalog.Builtin.Own())
}
