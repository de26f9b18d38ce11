package measure

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
)

// newRecord returns all that is known of a run before it begins.
func (p *Plan) newRecord() *record.Run {
	run := &record.Run{
		Started: time.Now().UTC(),
		Preset:  p.Preset.Name,
		Seed:    p.Seed,
		Rounds:  p.Rounds,
		Shard:   p.Shard,
		Machine: record.Machine{
			OS: runtime.GOOS, Arch: runtime.GOARCH, CPU: cmp.Or(host.CPUModel(), "unknown"),
			Cores: runtime.NumCPU(), Procs: runtime.GOMAXPROCS(0),
		},
		Go:       runtime.Version(),
		Modules:  host.Modules(),
		Settings: settings(),
		Sources:  catalog.Sources(),
		Traffic:  p.Traffic,
		Excluded: slices.Clone(p.unavailable),
	}
	run.Commit.Hash, run.Commit.Dirty = host.Commit()
	return run
}

// settings are those that subjects inherit, and that bear on their speed.
func settings() map[string]string {
	s := map[string]string{
		"GOMAXPROCS":    strconv.Itoa(runtime.GOMAXPROCS(0)),
		"GOGC":          cmp.Or(os.Getenv("GOGC"), "100"),
		"GOMEMLIMIT":    cmp.Or(os.Getenv("GOMEMLIMIT"), "off"),
		"sonic.APIKind": "UseStdJSON",
	}
	if sonic.Native() {
		s["sonic.APIKind"] = "UseSonicJSON"
	}
	for _, name := range []string{"GODEBUG", "SONIC_MODE", "SONIC_ENCODER_USE_VM"} {
		if value := os.Getenv(name); value != "" {
			s[name] = value
		}
	}
	maps.Copy(s, host.Settings())
	return s
}

var firstClause = regexp.MustCompile(`^[\w /.]*[\w.]`)

// addEntrant records who a subject is, and why it lacks any numbers.
func (p *Plan) addEntrant(run *record.Run, e *Entrant) {
	s := record.Subject{Contender: e.Contender, Reference: e.Reference, Name: e.Hello.Name, Version: e.Hello.Version}
	if e.Outside() {
		s.Command, s.Known, s.Provisional = e.Command, e.Known(), e.Known() != nil
	}
	run.Subjects, run.Suite = append(run.Subjects, s), append(run.Suite, e.Findings.Findings()...)

	for _, f := range e.Faults {
		x := record.Exclusion{Contender: e.Contender, Reason: f.Err.Error(), Failed: true}
		if f.Task == nil {
			run.Excluded = append(run.Excluded, x)
			return
		}
		if f.Task.Recorded { // past its first clause, an error may quote the payload
			run.Warnings = append(run.Warnings, fmt.Sprint(e.Contender, " ", f))
			x.Reason = firstClause.FindString(x.Reason) + " (the details may quote your traffic, so they were shown but not saved)"
		}
		if x.Reason = fmt.Sprintf("%s: %s", f.Task.Cell, x.Reason); e.Reference {
			x.Path = f.Task.Cell.Path
		}
		run.Excluded = append(run.Excluded, x)
	}
	for _, task := range p.Tasks {
		if err := e.Offers(task); err != nil && TakesPart(e.Contender, task) {
			if x := (record.Exclusion{Contender: e.Contender, Path: task.Cell.Path, Reason: err.Error()}); !slices.Contains(run.Excluded, x) {
				run.Excluded = append(run.Excluded, x)
			}
		}
	}
}

func addSeries(run *record.Run, e Entry, rounds []timing.Result) {
	series := record.Series{Contender: e.Contender, Cell: e.Task.Cell, Reference: e.Reference, Provisional: e.Known() != nil}
	var cold, seal []float64
	for _, r := range rounds {
		series.Samples = append(series.Samples, r.Sample)
		if r.ColdNs > 0 {
			cold = append(cold, r.ColdNs)
		}
		if r.SealNs > 0 {
			seal = append(seal, r.SealNs)
		}
	}
	run.Series = append(run.Series, series)
	if cold != nil && e.Strategy != matrix.Floor { // the floor's encoding is done when it loads
		run.Cold = append(run.Cold, record.Cold{Contender: e.Contender, Cell: series.Cell, Ns: cold})
	}
	if seal != nil {
		run.Seals = append(run.Seals, record.Seal{Contender: e.Contender, Cell: series.Cell, Ns: seal})
	}
}
