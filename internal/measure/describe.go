package measure

import (
	"cmp"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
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
	if codec.SonicNative() {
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
