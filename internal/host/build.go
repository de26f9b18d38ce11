package host

import (
	"runtime/debug"
	"strings"
)

// commit is set by the Makefile, for builds in which Go records none itself. It
// ends in "+dirty" if the tree had changes.
var commit string

// Instrumented returns "race" or "coverage" for a build whose timings would mean
// nothing, and "" for any other.
func Instrumented() string {
	switch {
	case setting("-race") == "true":
		return "race"
	case setting("-cover") == "true":
		return "coverage"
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
