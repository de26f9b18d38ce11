package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/gobench"
)

// Benchmarks judges the Go benchmarks that opts selects.
func (g Gate) Benchmarks(ctx context.Context, sides Sides, opts gobench.Options) (*compare.Outcome, error) {
	opts.Limit = cmp.Or(g.Timeout, 10*time.Minute)
	return g.inCopies(ctx, sides, true, func(copies *checkout.Set, outcome *compare.Outcome) error {
		suite, err := gobench.Build(ctx, [2]*checkout.Tree(copies.Trees), opts, outcome)
		if err != nil {
			return err
		}
		if err := suite.Plan(ctx, g.Budget/4, g.Stderr); err != nil {
			return err
		}
		if err := sample(ctx, g.Sampling, suite.Benchmarks, suite.Round, outcome, g.Stderr); err != nil {
			return err
		}
		suite.Note()
		return g.findCauses(ctx, copies, slices.Concat([]string{"-test"}, suite.BuildFlags(), opts.Packages), benchmarkProfilers(suite, copies), outcome)
	})
}
