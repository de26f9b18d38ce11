package check

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

// Builtins returns this program as each contender that preset and sel name. It
// leaves out those whose codec cannot run here, unless sel asks for that codec.
func Builtins(preset matrix.Preset, sel matrix.Selection) (specs []driver.Spec, left []record.Exclusion, err error) {
	exe, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	for _, c := range preset.Contenders(sel) {
		switch err := catalog.Unavailable(c.Codec); {
		case err == nil:
			specs = append(specs, driver.Builtin(exe, c))
		case len(sel.Codecs) > 0:
			return nil, nil, err
		case !errors.Is(err, catalog.ErrNeedsNewerGo):
			left = append(left, record.Exclusion{Contender: c, Reason: err.Error()})
		}
	}
	return specs, left, nil
}

// Each calls audit for every subject, a few at a time, and gathers the outcomes.
func Each[T any](ctx context.Context, specs []driver.Spec, stderr io.Writer, audit func(context.Context, driver.Spec) (T, error)) ([]T, error) {
	bar := progress.New(stderr, len(specs))
	defer bar.Close()
	outcomes := make([]T, len(specs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0)+1, 8)) // each holds several copies of a 12 MB frame
	for i, spec := range specs {
		group.Go(func() (err error) {
			outcomes[i], err = audit(ctx, spec)
			bar.Add(1, "Running the suite")
			return err
		})
	}
	return outcomes, group.Wait()
}
