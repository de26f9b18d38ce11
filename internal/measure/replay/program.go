package replay

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
)

// A program is a subject during a trial.
type program struct {
	*measure.Subject
	name    string
	process *driver.Process
	tools   map[string]bool // whether each is marked as safe
}

// start gives a program a fresh process, with the recorded handshake or, if the log
// has none, one that it takes.
func (r *Replay) start(ctx context.Context, p *program) (err error) {
	p.stop()
	if p.Program = cmp.Or(p.Program, r.recorded); p.Program == nil {
		if p.Program, err = driver.Detect(ctx, p.Spec); err != nil {
			return err
		}
	}
	p.Program.Answers = r.Answers
	if p.process, err = driver.Start(ctx, p.Spec); err != nil {
		return err
	}
	if p.Hello = p.process.Hello; !r.has(traffic.ToolsCall) {
		return nil
	}
	return p.listTools(ctx)
}

func (p *program) lists(tool string) bool {
	_, listed := p.tools[tool]
	return listed
}

func (p *program) stop() {
	if p.process != nil {
		p.process.Kill()
	}
}

func (p *program) patience(ctx context.Context) (context.Context, context.CancelFunc) {
	return driver.Within(ctx, cmp.Or(p.Timeout, time.Minute))
}

// A reply is all that a trial keeps of what a program says to one request.
type reply struct {
	size    int
	digests [2][sha256.Size]byte // of its content, each time that it was asked
}

// ask sends a request twice, since some succeed only once and some replies vary.
func (r *Replay) ask(ctx context.Context, p *program, method string, params []byte) (got reply, err error) {
	for i := range got.digests {
		step, cancel := p.patience(ctx)
		result, _, err := r.call(step, p.process, method, params)
		if cancel(); err != nil {
			return got, err
		}
		got.size, got.digests[i] = len(result), p.digest(result)
	}
	return got, nil
}

// digest is blind to how a result is spelt, to its _meta, where a server may give its
// version, and to the folder that holds this program's copy of a repository.
func (p *program) digest(result []byte) [sha256.Size]byte {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(result))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it has been checked
	if object, ok := value.(map[string]any); ok {
		delete(object, "_meta")
	}
	text, _ := json.Marshal(value)
	return sha256.Sum256(bytes.ReplaceAll(text, []byte(p.Dir), nil))
}
