package calibrate

import (
	"fmt"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Calibration is what this machine was found able to detect.
type Calibration struct {
	Threshold   stats.Threshold `json:"threshold,omitempty"` // the one to set, by the survey
	Cells       []Resolution    `json:"cells"`
	Cell        matrix.Cell     `json:"cell"` // of the experiments
	Experiments []*Experiment   `json:"experiments"`
}

// A Resolution is how far from zero the gate's interval reached on identical
// code: a change that small cannot be told from noise. 0.01 is 1%.
type Resolution struct {
	Cell   matrix.Cell `json:"cell"`
	Rounds int         `json:"rounds"`
	Time   float64     `json:"time"`
	CPU    float64     `json:"cpu,omitempty"`
}

// An Experiment is repeated gates on one known difference.
type Experiment struct {
	Name      string          `json:"name"`
	Slowed    bool            `json:"slowed"` // an alarm is right
	Threshold stats.Threshold `json:"threshold"`
	Counts
	Busy        Counts  `json:"busy"` // those of the trials that had a busy process beside them
	MeanSeconds float64 `json:"mean_seconds"`
	MaxSeconds  float64 `json:"max_seconds"`

	handicap contract.Handicap
}

// Counts say how some trials ended.
type Counts struct {
	Trials    int `json:"trials"`
	Alarms    int `json:"alarms"`    // exit status 1
	Undecided int `json:"undecided"` // exit status 3
	Cleared   int `json:"cleared"`
}

// Doc ends with the threshold to set.
func (c *Calibration) Doc() render.Doc {
	cells := render.Table{
		Title: "The smallest change that a gate could tell from noise",
		Head:  []string{"cell", "rounds", "time", "CPU time"}, Keys: 1,
	}
	for _, r := range c.Cells {
		cpu := "-"
		if r.CPU > 0 {
			cpu = render.Percent(r.CPU)
		}
		cells.Add(r.Cell.String(), fmt.Sprint(r.Rounds), render.Percent(r.Time), cpu)
	}
	trials := render.Table{
		Title: "How the gates ended",
		Note:  "On " + c.Cell.String() + ". In brackets are the trials that had a busy process beside them.",
		Head:  []string{"head", "threshold", "trials", "worse", "undecided", "cleared", "mean", "longest"}, Keys: 1,
	}
	count := func(all, busy int) string { return fmt.Sprintf("%d (%d)", all, busy) }
	for _, e := range c.Experiments {
		trials.Add(e.Name, e.Threshold.String(), count(e.Trials, e.Busy.Trials), count(e.Alarms, e.Busy.Alarms),
			count(e.Undecided, e.Busy.Undecided), count(e.Cleared, e.Busy.Cleared),
			fmt.Sprintf("%.1f s", e.MeanSeconds), fmt.Sprintf("%.1f s", e.MaxSeconds))
	}
	if c.Cells == nil {
		return render.Doc{trials}
	}
	return render.Doc{cells, trials, render.Say("Set --threshold %s or more. A finer one raises no more false alarms, "+
		"but may leave cells open or undecided.", c.Threshold)}
}
