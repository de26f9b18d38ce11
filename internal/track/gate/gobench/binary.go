package gobench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/host"
)

// A binary is what "go test -c" made of a package on one side. A nil one has no benchmarks.
type binary struct {
	side
	pkg     *testPackage
	program string
	dir     string   // where go test would run it
	crashes []string // the benchmarks that end the process, and so are no longer run
}

// An invocation is how one process departs from what go test would run.
type invocation struct {
	benchtime string   // in place of the user's
	only      []string // benchmarks, in place of the user's pattern
	skip      []string // benchmarks
	oneCPU    bool
	flags     []string
}

// verbose has the testing package name each benchmark as it begins, and those that are
// skipped. The user's code can tell, so it only ever explains what another run has shown.
var verbose = []string{"-test.v=test2json"}

func (b *binary) args(in invocation) []string {
	flags := maps.Clone(b.flags.testing)
	flags["benchtime"] = cmp.Or(in.benchtime, flags["benchtime"])
	flags["bench"] = cmp.Or(b.pattern(in.only), b.pkg.Pattern)
	flags["benchmem"], flags["paniconexit0"], flags["count"] = "true", "true", "1"
	skip := []string{flags["skip"], b.pattern(slices.Concat(in.skip, b.crashes, b.pkg.later))}
	if len(in.only) == 1 {
		skip = append(skip, flags["bench"]+"/.*") // a sibling may be named like a child: "a/b" beside "a"
	}
	flags["skip"] = strings.Join(slices.DeleteFunc(skip, func(s string) bool { return s == "" }), "|")
	var args []string
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		args = append(args, "-test."+name+"="+flags[name])
	}
	return slices.Concat(args, in.flags, b.flags.own)
}

// pattern selects exactly some benchmarks. The testing package matches it level by level.
func (b *binary) pattern(names []string) string {
	var each []string
	for _, name := range names {
		each = append(each, "^"+strings.ReplaceAll(regexp.QuoteMeta(b.bare(name)), "/", "$/^")+"$")
	}
	return strings.Join(each, "|")
}

// bare returns a name without the suffix that it has for its entry in -cpu.
func (b *binary) bare(name string) string {
	for procs := range strings.SplitSeq(b.flags.testing["cpu"], ",") {
		if bare, ok := strings.CutSuffix(name, "-"+strings.TrimSpace(procs)); ok && procs != "" && procs != "1" {
			return bare
		}
	}
	return name
}

// funcOf returns the function that a benchmark belongs to.
func funcOf(name string) string { return name[:strings.IndexAny(name+"/", "/-")] }

// run runs one process.
func (b *binary) run(ctx context.Context, in invocation) transcript {
	if b == nil {
		return transcript{}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stdout := watchedBuffer{limit: b.pkg.Limit}
	stdout.timer = time.AfterFunc(stdout.limit, func() { cancel(fmt.Errorf("no result in %v (see --timeout)", b.pkg.Limit)) })
	defer stdout.timer.Stop()

	var stderr bytes.Buffer
	cmd := b.Command(ctx, b.dir, b.program, b.args(in)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start, run := time.Now(), checkout.Run
	if in.oneCPU {
		run = runOnOneCPU
	}
	exit := run(cmd)

	t := transcript{stdout: stdout.text.String(), wall: time.Since(start), timedOut: ctx.Err() != nil}
	if state := cmd.ProcessState; state != nil {
		t.cpu = state.UserTime() + state.SystemTime()
	}
	t.parse(b.suffixes(in))
	switch {
	case t.timedOut:
		t.crash = context.Cause(ctx)
	case exit != nil && (t.failures == nil || !finished.MatchString(t.stdout)):
		t.crash = crashReason(t.stdout, stderr.String(), exit)
	}
	return t
}

// suffixes returns the numbers that may end every name, to say what GOMAXPROCS is.
// Under -cpu there are none to drop, since they tell a benchmark's results apart.
func (b *binary) suffixes(in invocation) []string {
	if in.oneCPU || b.flags.testing["cpu"] != "" {
		return nil
	}
	// Whether a container's limit counts depends on the Go version of the module.
	counts := []string{strconv.Itoa(runtime.GOMAXPROCS(0)), strconv.Itoa(runtime.NumCPU())}
	if procs := b.Getenv("GOMAXPROCS"); procs != "" {
		counts = []string{procs}
	}
	return slices.DeleteFunc(counts, func(s string) bool { return s == "1" })
}

// runOnOneCPU starts cmd from a thread that is pinned, so that the process is from its
// first instruction.
func runOnOneCPU(cmd *exec.Cmd) (err error) {
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1")
	cpu := host.Claim()
	var running sync.WaitGroup
	running.Go(func() {
		runtime.LockOSThread() // and never unlocked, so that the thread ends with its pinning
		host.Pin(cpu)
		err = checkout.Run(cmd)
	})
	running.Wait()
	return err
}

// A watchedBuffer puts off a timer at each result, so that the limit is on one
// benchmark and not on a whole package.
type watchedBuffer struct {
	text  bytes.Buffer
	timer *time.Timer
	limit time.Duration
}

func (w *watchedBuffer) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(" allocs/op\n")) {
		w.timer.Reset(w.limit)
	}
	return w.text.Write(p)
}

// read runs the package's benchmarks in their order. A crash is a failure of the one that
// was running, and the rest are run again without it, so that it does not hide them.
func (b *binary) read(ctx context.Context, benchtime string) transcript {
	if b == nil {
		return transcript{}
	}
	b.crashes = nil
	var crashes []failure
	for {
		t := b.run(ctx, invocation{benchtime: benchtime})
		if t.crash != nil && ctx.Err() == nil {
			name := b.culprit(ctx, benchtime, t.timedOut)
			if slices.Contains(b.crashes, name) {
				name = ""
			}
			if crashes = append(crashes, failure{name, t.crash}); name != "" {
				b.crashes = append(b.crashes, name)
				continue
			}
		}
		t.failures = append(t.failures, crashes...)
		return t
	}
}

// culprit returns the benchmark in which the package crashes, or "" if it is in none.
// The last to begin may be innocent: given a second processor, the testing package goes
// on to the next while a panic unwinds.
func (b *binary) culprit(ctx context.Context, benchtime string, timedOut bool) string {
	t := b.run(ctx, invocation{benchtime: benchtime, flags: verbose})
	begun := t.begun()
	if t.crash == nil || begun == nil || finished.MatchString(t.stdout) && t.timedOut {
		return ""
	}
	for _, name := range slices.Backward(begun) {
		if timedOut || b.run(ctx, invocation{benchtime: benchtime, only: []string{name}, oneCPU: true}).crash != nil {
			return name
		}
	}
	return begun[len(begun)-1]
}

// skipReasons says why the head skips those of some benchmarks that it has, and that gave no result.
func (p *testPackage) skipReasons(ctx context.Context, lost []string) map[string]string {
	b, declared := p.binaries[head], p.source(head).benchmarks
	lost = slices.DeleteFunc(slices.Clone(lost), func(name string) bool {
		isChild := func(other string) bool { return strings.HasPrefix(other, b.bare(name)+"/") }
		return !slices.Contains(declared, funcOf(name)) || slices.ContainsFunc(p.order, isChild)
	})
	if len(lost) == 0 {
		return nil
	}
	t := b.run(ctx, invocation{benchtime: "1x", only: lost, flags: verbose})
	reasons := map[string]string{}
	for _, name := range lost {
		if bare := b.bare(name); bare == funcOf(name) || slices.Contains(t.begun(), bare) {
			reasons[name] = noReason
		}
		for _, m := range skipLine.FindAllStringSubmatch(t.stdout, -1) {
			if covers(m[2], name) {
				reasons[name] = cmp.Or(brief(m[1]), noReason)
			}
		}
	}
	return reasons
}

var errUsage = errors.New("refuses its flags")

// crashReason says why a process ended as it did.
func crashReason(stdout, stderr string, exit error) error {
	if m := refusal.FindStringSubmatch(stderr); m != nil && stdout == "" {
		return fmt.Errorf("%w: %s", errUsage, strings.Replace(m[1]+m[2], "-test.bench ", "--bench ", 1))
	}
	if line := crashLine.FindString(stderr); line != "" {
		return errors.New(line)
	}
	if said := brief(stderr); said != "" {
		return fmt.Errorf("%s (%w)", said, exit)
	}
	return exit
}
