package gobench

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The flags that go test knows, by whom it hands them to. Those that end in = take a value.
var (
	buildFlags = strings.Fields(`a asan asmflags= buildmode= buildvcs compiler= cover covermode= coverpkg= gccgoflags= gcflags=
		installsuffix= ldflags= linkshared mod= modcacherw modfile= msan overlay= p= pgo= pkgdir= race tags= toolexec= trimpath`)
	testingFlags = strings.Fields(`artifacts bench= benchmem benchtime= blockprofile= blockprofilerate= count= cpu= cpuprofile=
		failfast fullpath memprofile= memprofilerate= mutexprofile= mutexprofilefraction= outputdir= parallel= run= short
		shuffle= skip= timeout= trace= v`)
	// These change nothing that is timed.
	idleFlags = strings.Fields(`json vet= work x`)
)

// testFlags are go test's flags, sorted as it would sort them. A binary from
// "go test -c" sees neither its command line nor GOFLAGS, so that falls to us.
type testFlags struct {
	build   []string
	testing map[string]string // by name, without "test."
	own     []string          // the package's
}

// parseFlags sorts the flags in GOFLAGS, and then those of the command line.
func parseFlags(goflags string, args []string) (testFlags, error) {
	f := testFlags{testing: map[string]string{"run": "^$", "benchtime": "1s"}}
	for word := range strings.FieldsSeq(goflags) {
		if name, value, known := lookUp(testingFlags, word); known {
			f.testing[name] = value
		}
	}
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		name, _, known := lookUp(slices.Concat(buildFlags, testingFlags, idleFlags), word)
		switch {
		case name == "args":
			f.own = append(f.own, args...)
			return f, nil
		case name == "" && f.own == nil:
			return f, fmt.Errorf("%s is not a flag; packages go before --", word)
		case name == "bench":
			return f, errors.New("give the pattern to --bench, not to -bench after --")
		case !known:
			f.own = append(f.own, word)
			continue
		}
		if !strings.Contains(word, "=") && slices.Contains(slices.Concat(buildFlags, testingFlags, idleFlags), name+"=") {
			if len(args) == 0 {
				return f, fmt.Errorf("%s needs a value", word)
			}
			word, args = word+"="+args[0], args[1:]
		}
		if _, value, ok := lookUp(testingFlags, word); ok {
			f.testing[name] = value
		} else if _, _, ok := lookUp(buildFlags, word); ok {
			f.build = append(f.build, word)
		}
	}
	return f, nil
}

// lookUp takes a flag apart, and reports whether it is one of those listed.
// A word that is no flag has no name.
func lookUp(list []string, word string) (name, value string, ok bool) {
	if !strings.HasPrefix(word, "-") {
		return "", "", false
	}
	name, value, found := strings.Cut(strings.TrimPrefix(strings.TrimLeft(word, "-"), "test."), "=")
	if !found {
		value = "true"
	}
	return name, value, slices.Contains(list, name) || slices.Contains(list, name+"=")
}
