package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// newRecord returns all that is known of a run before it begins.
func (p *Plan) newRecord(ctx context.Context) *record.Run {
	run := &record.Run{
		Started: cmp.Or(p.started, time.Now()).UTC(),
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
	if len(p.Outside) > 0 {
		run.Project = projectCommit(ctx)
	}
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

// projectCommit returns the commit of the repository around the working directory,
// or none. The folders of earlier runs do not make it dirty.
func projectCommit(ctx context.Context) (commit record.Commit) {
	git := func(args ...string) (string, error) {
		out, err := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks"}, args...)...).Output()
		return strings.TrimSuffix(string(out), "\n"), err
	}
	hash, errHash := git("rev-parse", "--verify", "HEAD")
	root, errRoot := git("rev-parse", "--show-toplevel")
	changes, errStatus := git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	if errors.Join(errHash, errRoot, errStatus) != nil {
		return commit
	}
	inRun := func(file string) bool {
		folder := strings.TrimSuffix(path.Dir(file), "/"+path.Dir(record.ProfilesFile))
		_, err := os.Stat(filepath.Join(root, folder, record.RunFile))
		return err == nil && folder != "."
	}
	commit.Hash = hash
	for change := range strings.SplitSeq(changes, "\x00") {
		file, untracked := strings.CutPrefix(change, "?? ")
		commit.Dirty = commit.Dirty || change != "" && (!untracked || !inRun(file))
	}
	return commit
}

// addSubject records who a subject is, and why it lacks any numbers.
func (p *Plan) addSubject(run *record.Run, s *Subject) {
	who := record.Subject{Contender: s.Contender, Reference: s.Reference, Name: s.Hello.Name, Version: s.Hello.Version}
	if s.Outside() {
		who.Revision = s.Revision
		who.Command, who.Known, who.Provisional = s.Command, s.Known(), s.Provisional && s.Faults == nil
	}
	run.Subjects = append(run.Subjects, who)
	run.Suite = append(run.Suite, s.Findings.Findings()...)
	for _, warning := range append(s.Warnings(), s.Withhold()...) {
		run.Warnings = append(run.Warnings, fmt.Sprint(s.Contender, " ", warning))
	}
	exclude := func(x record.Exclusion) {
		if x.Contender = s.Contender; !slices.Contains(run.Excluded, x) {
			run.Excluded = append(run.Excluded, x)
		}
	}

	for _, f := range s.Faults {
		if f.Task == nil {
			exclude(record.Exclusion{Reason: f.Err.Error(), Failed: true})
			return
		}
		x := record.Exclusion{Reason: fmt.Sprintf("%s: %s", f.Task.Cell, f.Err), Failed: true}
		if s.Reference {
			x.Path = f.Task.Cell.Path
		}
		exclude(x)
	}
	// To reject some payloads is no fault, but a subject that takes none has failed.
	timed := slices.ContainsFunc(p.Tasks, s.Counts)
	for _, task := range p.Tasks {
		cell := task.Cell
		if err := s.Rejected[task]; err != nil {
			exclude(record.Exclusion{Path: cell.Path, Shape: cell.Shape, Size: cell.Size, Reason: err.Error(), Failed: !timed})
		} else if err := s.Offers(task); err != nil && TakesPart(s.Contender, task) {
			exclude(record.Exclusion{Path: cell.Path, Reason: err.Error()})
		}
	}
}

func addSeries(run *record.Run, e Entry, rounds []Measurement) {
	series := record.Series{Contender: e.Contender, Cell: e.Task.Cell, Reference: e.Reference, Provisional: e.Provisional}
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
		run.Cold = append(run.Cold, record.Once{Contender: e.Contender, Cell: series.Cell, Ns: cold})
	}
	if seal != nil {
		run.Seals = append(run.Seals, record.Once{Contender: e.Contender, Cell: series.Cell, Ns: seal})
	}
}
