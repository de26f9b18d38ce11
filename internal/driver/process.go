package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver/tree"
)

const exitTimeout = 2 * time.Second

// A Process is a running subject. One goroutine may use it at a time, though
// any may kill it.
type Process struct {
	Hello   contract.Hello // of a program, only the name and version
	Outside bool           // it is someone else's
	// Noise is the first line that Call met on stdout and that was no JSON-RPC
	// message, such as a banner. Call passes over such lines.
	Noise []byte

	// Stdio is the link that Call uses too.
	Stdio *Link

	program  *Program // nil for a subject
	protocol string   // that a program's handshake showed
	session  struct{ SessionID json.RawMessage }
	calls    int

	cmd     *exec.Cmd
	pipes   *pipes
	remotes []*Link
	stderr  excerpt
	exited  chan struct{}
}

func launch(spec Spec) (*Process, error) {
	if len(spec.Command) == 0 {
		return nil, errors.New("the command is empty")
	}
	p := &Process{program: spec.Program, Outside: spec.Outside(), exited: make(chan struct{})}
	p.cmd = exec.Command(spec.Command[0], spec.Command[1:]...)
	p.cmd.Dir = spec.Dir
	p.cmd.Env = append(p.cmd.Environ(), spec.Env...)
	tree.FollowPath(p.cmd)
	p.cmd.Stderr, p.stderr.command = &p.stderr, slices.Concat(spec.Env, spec.Command)
	p.cmd.WaitDelay = 200 * time.Millisecond // for a grandchild that keeps stderr open

	theirIn, ourIn, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	ourOut, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, ourIn.Close())
	}
	defer theirOut.Close()
	p.cmd.Stdin, p.cmd.Stdout = theirIn, theirOut
	release, err := tree.Start(p.cmd, p.Outside)
	if err != nil {
		return nil, errors.Join(err, ourIn.Close(), ourOut.Close())
	}
	p.pipes = newPipes(ourIn, ourOut)
	p.Stdio = &Link{carrier: p.pipes, process: p}
	go func() {
		_ = p.cmd.Wait() // ProcessState has all that matters
		release()
		close(p.exited)
	}()
	return p, nil
}

// PID returns the subject's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// SawCRLF reports whether a line on the subject's stdout has ended in CR and LF.
func (p *Process) SawCRLF() bool { return p.pipes.sawCRLF }

// AwaitExit reports whether the subject exits within a limit, as [Process.Allow] counts it.
func (p *Process) AwaitExit(ctx context.Context, limit time.Duration) bool {
	ctx, cancel := p.Allow(ctx, limit)
	defer cancel()
	select {
	case <-p.exited:
		return true
	case <-ctx.Done():
		return false
	}
}

// EndInput closes the subject's stdin, so that what it still writes can be
// received to the end.
func (p *Process) EndInput() { _ = p.pipes.in.Close() }

// Close ends the subject's input and gives it a moment to exit, then kills it
// and whatever it started. The error says if it did not exit cleanly by itself.
func (p *Process) Close() error {
	defer p.Kill()
	p.hangUp()
	if !p.AwaitExit(context.Background(), exitTimeout) {
		return fmt.Errorf("still running %v after its input ended", exitTimeout)
	}
	if state := p.cmd.ProcessState; !state.Success() {
		return errors.New(state.String())
	}
	return nil
}

// Kill is Close without the wait.
func (p *Process) Kill() {
	p.hangUp()
	select {
	case <-p.exited: // its id may be another's by now
	default:
		tree.Kill(p.cmd.Process)
		<-p.exited
	}
	_ = p.pipes.out.Close()
}

func (p *Process) hangUp() {
	for _, l := range p.remotes {
		l.Close()
	}
	p.EndInput()
}
