package calibrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Result is what this machine was found able to detect.
type Result struct {
	Threshold   stats.Threshold `json:"threshold,omitempty"` // the one to set, by the survey
	Cells       []Resolution    `json:"cells"`
	Cell        matrix.Cell     `json:"cell"` // of the one-cell experiments
	Experiments []Experiment    `json:"experiments"`
}

// A Resolution is how far from zero the gate's interval reached on identical
// code: a change that small cannot be told from noise. 0.01 is 1%.
type Resolution struct {
	Cell   matrix.Cell `json:"cell"`
	Rounds int         `json:"rounds"`
	Time   float64     `json:"time"`
	CPU    float64     `json:"cpu,omitempty"`
}

// An Experiment counts how often a method called the head worse, and how often it cleared it.
type Experiment struct {
	Name      string          `json:"name"`
	Method    string          `json:"method"` // "gate", or "benchstat" on samples taken in sequence
	Slowed    bool            `json:"slowed"` // an alarm is right
	Threshold stats.Threshold `json:"threshold"`

	Trials      int            `json:"trials"`
	Alarms      int            `json:"alarms"`
	Cleared     int            `json:"cleared"`
	BusyTrials  int            `json:"busy_trials"` // those of Trials with a busy process beside them
	BusyAlarms  int            `json:"busy_alarms"`
	BusyCleared int            `json:"busy_cleared"`
	Units       map[string]int `json:"units,omitempty"` // alarms by the unit that raised them

	MeanSeconds float64 `json:"mean_seconds"`
	MaxSeconds  float64 `json:"max_seconds"`
}

func (e *Experiment) count(o outcome, busy bool, took time.Duration) {
	if busy {
		e.BusyTrials++
	}
	if len(o.alarms) > 0 {
		if e.Alarms++; busy {
			e.BusyAlarms++
		}
	}
	if o.cleared {
		if e.Cleared++; busy {
			e.BusyCleared++
		}
	}
	for _, unit := range o.alarms {
		if e.Units == nil {
			e.Units = map[string]int{}
		}
		e.Units[unit]++
	}
	e.MeanSeconds += took.Seconds() / float64(e.Trials)
	e.MaxSeconds = max(e.MaxSeconds, took.Seconds())
}

// Doc ends with the threshold to set.
func (r *Result) Doc() render.Doc {
	cells := render.Table{
		Title: "The smallest change that a gate could tell from noise",
		Head:  []string{"cell", "rounds", "time", "CPU time"}, Keys: 1,
	}
	for _, c := range r.Cells {
		cpu := "-"
		if c.CPU > 0 {
			cpu = render.Percent(c.CPU)
		}
		cells.Add(c.Cell.String(), fmt.Sprint(c.Rounds), render.Percent(c.Time), cpu)
	}
	trials := render.Table{
		Title: "How often the head was called worse, and how often cleared",
		Note: "On " + r.Cell.String() + " unless ci is named. In brackets are those of the trials that had a busy process beside them. " +
			"benchstat is given ten samples of each side in turn, in the gate's mean time.",
		Head: []string{"head", "method", "threshold", "trials", "worse", "cleared", "mean", "longest"}, Keys: 2,
	}
	for _, e := range r.Experiments {
		count := func(all, busy int) string {
			if e.BusyTrials == 0 {
				return fmt.Sprint(all)
			}
			return fmt.Sprintf("%d (%d)", all, busy)
		}
		trials.Add(e.Name, e.Method, e.Threshold.String(),
			count(e.Trials, e.BusyTrials), count(e.Alarms, e.BusyAlarms), count(e.Cleared, e.BusyCleared),
			fmt.Sprintf("%.1f s", e.MeanSeconds), fmt.Sprintf("%.1f s", e.MaxSeconds))
	}
	return render.Doc{cells, trials, render.List{Items: r.advice()}}
}

func (r *Result) advice() []string {
	var lines []string
	for _, e := range r.Experiments {
		if e.Method != "gate" || e.Alarms == 0 {
			continue
		}
		var units []string
		for _, unit := range slices.Sorted(maps.Keys(e.Units)) {
			units = append(units, fmt.Sprintf("%s %d", unit, e.Units[unit]))
		}
		lines = append(lines, fmt.Sprintf("%s, alarms by unit: %s.", e.Name, strings.Join(units, ", ")))
	}
	if r.Cells == nil {
		return lines
	}
	return append(lines, fmt.Sprintf("Set --threshold %s or more. A finer one raises no more false alarms than the gate allows for, "+
		"but may leave cells open.", r.Threshold))
}
