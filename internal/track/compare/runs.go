package compare

import (
	"math"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// methods returns how each run timed a cell.
func (c comparer) methods(cell matrix.Cell) (before, after string) {
	return c.before.run.Method.In(cell), c.after.run.Method.In(cell)
}

// doubtOtherMethods takes back the verdicts on cells that two runs timed in
// different ways, where the figures differ though the code does not.
func (c comparer) doubtOtherMethods() {
	for i, row := range c.Comparisons {
		cell, _, _ := matrix.ParseName(row.Name) // a run has no other names
		if before, after := c.methods(cell); before != after {
			c.Comparisons[i].Withdraw()
			c.Warn("the method differs, so the cells that it touches are unsure: %s in %s; %s in %s", before, c.Old, after, c.New)
		}
	}
}

// noteReferences says when a change is not the strategies' doing. Two runs of one
// program can differ by half on a shared machine, and significantly.
func (c comparer) noteReferences() {
	old := map[string]float64{}
	for _, s := range c.before.run.Series {
		old[matrix.Name(s.Cell, s.Contender)] = stats.Median(s.Values(record.NsPerOp))
	}
	var logs []float64
	for _, s := range c.after.run.Series {
		was, now := old[matrix.Name(s.Cell, s.Contender)], stats.Median(s.Values(record.NsPerOp))
		if before, after := c.methods(s.Cell); s.Reference && before == after && was > 0 && now > 0 {
			logs = append(logs, math.Log(now/was))
		}
	}
	if logs != nil {
		c.Note("References are not judged; to see them, compare the two reference.txt files.")
	}
	if moved := math.Expm1(stats.Median(logs)); math.Abs(moved) > float64(c.Threshold) {
		c.Warn("the references' times changed too, by a median of %+.2f%%: unless a codec or the peer changed, "+
			`the machine's speed did; "acp-bench gate" times both sides together`, 100*moved)
	}
}
