package driver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver/tree"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

const exitTimeout = 2 * time.Second

// A Process is a running subject. One goroutine may use it at a time, though
// any may close it.
type Process struct {
	Hello   contract.Hello
	Outside bool // it is someone else's program
	// Noise is the first line that Call met on stdout and that was no JSON-RPC
	// message, such as a banner. Call passes over such lines.
	Noise []byte

	cmd     *exec.Cmd
	pipes   *pipes
	stdio   *Link
	remotes []*Link
	stderr  excerpt
	lastID  int

	initialize handshake

	exited    chan struct{}
	waitErr   error // set before exited is closed
	closeOnce sync.Once
	closeErr  error
}

func launch(spec Spec) (*Process, error) {
	p := &Process{Outside: spec.Outside(), exited: make(chan struct{})}
	p.cmd = exec.Command(spec.Command[0], spec.Command[1:]...)
	p.cmd.Dir = spec.Dir
	p.cmd.Env = append(p.cmd.Environ(), spec.Env...)
	p.cmd.Stderr = &p.stderr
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
	p.stdio = &Link{carrier: p.pipes, process: p}
	go func() {
		p.waitErr = p.cmd.Wait()
		release()
		close(p.exited)
	}()
	return p, nil
}

// PID returns the subject's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Offers reports whether the subject can be reached or timed on a path.
func (p *Process) Offers(path matrix.Path) bool { return p.Hello.Offers(path) }

// Has reports whether the subject serves a method beyond the fixed four.
func (p *Process) Has(method string) bool { return slices.Contains(p.Hello.Methods, method) }

// SawCRLF reports whether a line on the subject's stdout has ended in CR and LF.
func (p *Process) SawCRLF() bool { return p.pipes.sawCRLF.Load() }

// Exited is closed once the subject has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// EndInput closes the subject's stdin, so that what it still writes can be
// received to the end.
func (p *Process) EndInput() { _ = p.pipes.in.Close() }

// Close ends the subject's input and gives it a moment to exit, then kills it
// and whatever it started. The error says if it did not exit cleanly by itself.
func (p *Process) Close() error { return p.stop(exitTimeout) }

// Kill is Close without the wait.
func (p *Process) Kill() { _ = p.stop(0) }

func (p *Process) stop(patience time.Duration) error {
	p.closeOnce.Do(func() {
		for _, l := range p.remotes {
			l.Close()
		}
		p.EndInput()
		select {
		case <-p.exited:
			if !errors.Is(p.waitErr, exec.ErrWaitDelay) {
				p.closeErr = p.waitErr
			}
		case <-time.After(patience):
			tree.Kill(p.cmd.Process)
			<-p.exited
			p.closeErr = fmt.Errorf("still running %v after its input ended", patience)
		}
		_ = p.pipes.out.Close()
	})
	return p.closeErr
}
