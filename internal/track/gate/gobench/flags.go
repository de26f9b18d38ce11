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
	// The last few change nothing that is timed.
	knownFlags = slices.Concat(buildFlags, testingFlags, strings.Fields(`json vet= work x`))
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
		if name, value := splitFlag(word); among(testingFlags, name) {
			f.testing[name] = value
		}
	}
	for ; len(args) > 0; args = args[1:] {
		word := args[0]
		name, value := splitFlag(word)
		if !strings.Contains(word, "=") && slices.Contains(knownFlags, name+"=") {
			if args = args[1:]; len(args) == 0 {
				return f, fmt.Errorf("%s needs a value", word)
			}
			word, value = word+"="+args[0], args[0]
		}
		switch {
		case name == "args":
			f.own = append(f.own, args[1:]...)
			return f, nil
		case name == "" && f.own == nil:
			return f, fmt.Errorf("%s is not a flag; packages go before --", word)
		case name == "bench":
			return f, errors.New("give the pattern to --bench, not to -bench after --")
		case among(testingFlags, name):
			f.testing[name] = value
		case among(buildFlags, name):
			f.build = append(f.build, word)
		case !among(knownFlags, name):
			f.own = append(f.own, word)
		}
	}
	return f, nil
}

// splitFlag takes a flag apart. A word that is no flag has no name.
func splitFlag(word string) (name, value string) {
	if !strings.HasPrefix(word, "-") {
		return "", ""
	}
	name, value, found := strings.Cut(strings.TrimPrefix(strings.TrimLeft(word, "-"), "test."), "=")
	if !found {
		value = "true"
	}
	return name, value
}

func among(list []string, name string) bool {
	return slices.Contains(list, name) || slices.Contains(list, name+"=")
}
