package host

import (
	"runtime/debug"
	"slices"
	"strings"
)

// commit is set by the Makefile, for builds in which Go records none itself. It
// ends in "+dirty" if the tree had changes.
var commit string

// Instrumented is [InstrumentedBy] of this program.
func Instrumented() string {
	info, _ := debug.ReadBuildInfo()
	return InstrumentedBy(info)
}

// InstrumentedBy returns "race" or "coverage" for a build whose timings would mean
// nothing, and "" for any other.
func InstrumentedBy(info *debug.BuildInfo) string {
	switch {
	case info == nil:
	case slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}):
		return "race"
	case slices.Contains(info.Settings, debug.BuildSetting{Key: "-cover", Value: "true"}):
		return "coverage"
	}
	return ""
}

// MainPackage returns the import path of this program, or "" if it is not known.
func MainPackage() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Path
	}
	return ""
}

// Commit returns the commit that the program was built from, or "" if that is
// not known, and whether the tree had changes.
func Commit() (hash string, dirty bool) {
	if hash := setting("vcs.revision"); hash != "" {
		return hash, setting("vcs.modified") == "true"
	}
	return strings.CutSuffix(commit, "+dirty")
}

// Version names the build for people: a short commit, or "devel".
func Version() string {
	hash, dirty := Commit()
	if hash == "" {
		return "devel"
	}
	if hash = hash[:min(len(hash), 12)]; dirty {
		return hash + "+dirty"
	}
	return hash
}

// Modules returns the version of each module that is linked in.
func Modules() map[string]string {
	modules := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range info.Deps {
			modules[m.Path] = m.Version
		}
	}
	return modules
}

// Settings returns the choices made at build time that bear on speed.
func Settings() map[string]string {
	settings := map[string]string{}
	for _, key := range []string{"GOAMD64", "GOARM64", "GOEXPERIMENT", "-tags", "-gcflags"} {
		if value := setting(key); value != "" {
			settings[key] = value
		}
	}
	return settings
}

func setting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}
