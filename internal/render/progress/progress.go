// Package progress tells how far a long job has come, and how long is left.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A Bar is redrawn in place on a terminal. Anywhere else, such as in a CI log,
// it is a plain line now and then. It draws only when it is told of progress,
// and so never while something is being timed.
type Bar struct {
	mu          sync.Mutex
	w           io.Writer
	total, done int
	start, last time.Time
	drawn       *progressbar.ProgressBar // nil except on a terminal
}

const lineInterval = 10 * time.Second

// New begins a job of total units of work.
func New(w io.Writer, total int) *Bar {
	b := &Bar{w: w, total: total, start: time.Now()}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		b.drawn = progressbar.NewOptions(max(total, 1),
			progressbar.OptionSetWriter(w),
			progressbar.OptionSetWidth(30),
			progressbar.OptionSetPredictTime(false), // it goes by the last few seconds, and cells differ too much
			progressbar.OptionSetElapsedTime(false),
			progressbar.OptionClearOnFinish())
	}
	return b
}

// Add records that n more units are done, in the stage described.
func (b *Bar) Add(n int, stage string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var left time.Duration
	if b.done = min(b.done+n, b.total); b.done > 0 {
		left = time.Duration(float64(time.Since(b.start)) * float64(b.total-b.done) / float64(b.done))
	}
	b.draw(stage, left)
}

// Step is Add of one unit, for a job that knows better how long is left. Zero is unknown.
func (b *Bar) Step(stage string, left time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done = min(b.done+1, b.total)
	b.draw(stage, left)
}

func (b *Bar) draw(stage string, left time.Duration) {
	if left > 0 {
		stage += ", about " + max(left.Round(time.Second), time.Second).String() + " left"
	}
	switch {
	case b.drawn != nil:
		b.drawn.Describe(fmt.Sprintf("%-48s", stage))
		_ = b.drawn.Set(b.done) // a bar that cannot be drawn is no reason to stop
	case time.Since(b.last) >= lineInterval:
		b.last = time.Now()
		fmt.Fprintln(b.w, stage)
	}
}

// Close takes the bar off the terminal.
func (b *Bar) Close() {
	if b.drawn != nil {
		_ = b.drawn.Clear()
	}
}
