package compare

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/record/benchlog"
)

// An entry is a benchmark, with its name taken apart.
type entry struct {
	*benchlog.Benchmark
	base    string // the name without procs
	procs   string // the GOMAXPROCS suffix, such as "-8"; empty if there is none or it varies
	section string // the configuration that sets it apart from its namesakes
	partner *entry // on the other side
}

var trailingNumber = regexp.MustCompile(`-[1-9]\d*$`)

// procsSuffix returns the end of a name, if that could be a count of processors.
func procsSuffix(name string) string {
	const most = 512
	suffix := trailingNumber.FindString(name)
	if n, err := strconv.Atoi(suffix); err != nil || -n > most {
		return ""
	}
	return suffix
}

// entries takes a trailing number for GOMAXPROCS only if all the benchmarks of a
// place share it. Otherwise it is part of the name: Sort/n-100, or a -cpu list.
func entries(benchmarks []*benchlog.Benchmark, sectionKeys []string) []*entry {
	benchmarks = pool(benchmarks, sectionKeys)
	shared := map[benchlog.Place]string{}
	for _, b := range benchmarks {
		suffix := procsSuffix(b.Name)
		if other, ok := shared[b.Place]; ok && other != suffix {
			suffix = ""
		}
		shared[b.Place] = suffix
	}
	list := make([]*entry, len(benchmarks))
	for i, b := range benchmarks {
		list[i] = &entry{Benchmark: b, procs: shared[b.Place], base: strings.TrimSuffix(b.Name, shared[b.Place]), section: sectionOf(b, sectionKeys)}
	}
	return list
}

type key struct {
	name, section string
	benchlog.Place
}

// match gives entries their partners. It asks for less and less in common, but
// pairs two only if neither has another candidate.
func match(before, after []*entry) {
	full := func(e *entry) string { return e.Name }
	base := func(e *entry) string { return e.base }
	spellings := [][2]func(*entry) string{{full, full}, {full, base}, {base, full}, {base, base}}
	places := []func(benchlog.Place) benchlog.Place{
		func(p benchlog.Place) benchlog.Place { return p },
		func(p benchlog.Place) benchlog.Place { p.Job = ""; return p },
		func(p benchlog.Place) benchlog.Place { p.CPU = ""; return p },
		func(p benchlog.Place) benchlog.Place { p.CPU, p.Job = "", ""; return p },
		func(p benchlog.Place) benchlog.Place { return benchlog.Place{Package: p.Package} },
		func(benchlog.Place) benchlog.Place { return benchlog.Place{} },
	}

	// Packages that differ are different code, unless the two sides have none in
	// common: then the module has moved.
	packages := map[string]bool{}
	for _, e := range before {
		packages[e.Package] = true
	}
	moved := !slices.ContainsFunc(after, func(e *entry) bool { return packages[e.Package] })

	for _, place := range places {
		for _, spell := range spellings {
			olds, news := unmatched(before, spell[0], place), unmatched(after, spell[1], place)
			for k, candidates := range olds {
				if len(candidates) != 1 || len(news[k]) != 1 {
					continue
				}
				a, b := candidates[0], news[k][0]
				if moved || a.Package == b.Package || a.Package == "" || b.Package == "" {
					a.partner, b.partner = b, a
				}
			}
		}
	}
}

func unmatched(list []*entry, name func(*entry) string, place func(benchlog.Place) benchlog.Place) map[key][]*entry {
	groups := map[key][]*entry{}
	for _, e := range list {
		if e.partner == nil {
			k := key{name(e), e.section, place(e.Place)}
			groups[k] = append(groups[k], e)
		}
	}
	return groups
}

// name is what to call an entry: what it and its partner have in common.
func (e *entry) name() string {
	if p := e.partner; p != nil && p.base != e.base && (p.Name == e.Name || p.base == e.Name) {
		return e.Name
	}
	return e.base
}

// labels names each of list, adding whatever tells apart those of one name in all.
func labels(list, all []*entry) map[*entry]string {
	namesakes := map[string][]*entry{}
	for _, e := range all {
		namesakes[e.name()] = append(namesakes[e.name()], e)
	}
	traits := []func(*entry) string{
		func(e *entry) string { return e.Package },
		func(e *entry) string { return e.section },
		func(e *entry) string { return e.Job },
		func(e *entry) string { return strings.Trim(e.OS+"/"+e.Arch, "/") },
		func(e *entry) string { return e.CPU },
	}
	names := map[*entry]string{}
	for _, e := range list {
		var distinct []string
		for _, trait := range traits {
			differs := func(other *entry) bool { return trait(other) != trait(e) }
			if trait(e) != "" && slices.ContainsFunc(namesakes[e.name()], differs) {
				distinct = append(distinct, trait(e))
			}
		}
		if names[e] = e.name(); len(distinct) > 0 {
			names[e] += " (" + strings.Join(distinct, ", ") + ")"
		}
	}
	return names
}
