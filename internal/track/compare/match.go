package compare

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/record/benchlog"
)

// An entry is the samples of one name with the same traits.
type entry struct {
	benchlog.Benchmark
	traits
	base    string // the name without any GOMAXPROCS suffix, such as "-8"
	partner *entry // on the other side
	label   string // what to call it in the outcome
}

// traits tell apart the benchmarks of one name.
type traits [5]string

// The indexes of traits.
const (
	pkg     = iota
	section // configuration lines, such as "store: disk"
	job
	system
	cpu
)

type key struct {
	name string
	traits
}

// pool joins the benchmarks that only labels other than sectionKeys tell apart.
func pool(benchmarks []*benchlog.Benchmark, sectionKeys []string) (list []*entry) {
	index := map[key]*entry{}
	for _, b := range benchmarks {
		var lines []string
		for _, k := range sectionKeys {
			if b.Labels[k] != "" {
				lines = append(lines, k+": "+b.Labels[k])
			}
		}
		k := key{b.Name, traits{b.Package, strings.Join(lines, ", "), b.Job, strings.Trim(b.OS+"/"+b.Arch, "/"), b.CPU}}
		if index[k] == nil {
			index[k] = &entry{Benchmark: benchlog.Benchmark{Name: b.Name, Place: b.Place, Labels: b.Labels}, traits: k.traits}
			list = append(list, index[k])
		}
		for _, unit := range b.Units {
			for _, value := range b.Samples[unit] {
				index[k].Add(unit, value)
			}
		}
	}
	return list
}

var trailingNumber = regexp.MustCompile(`-[1-9]\d*$`)

// entries takes a trailing number for GOMAXPROCS only if all the benchmarks of a
// place share it. Otherwise it is part of the name: Sort/n-100, or a -cpu list.
func entries(benchmarks []*benchlog.Benchmark, sectionKeys []string) []*entry {
	const mostProcs = 512
	list, shared := pool(benchmarks, sectionKeys), map[benchlog.Place]string{}
	for _, e := range list {
		suffix := trailingNumber.FindString(e.Name)
		n, _ := strconv.Atoi(suffix)
		if other, ok := shared[e.Place]; ok && other != suffix || n < -mostProcs {
			suffix = ""
		}
		shared[e.Place] = suffix
	}
	for _, e := range list {
		e.base = strings.TrimSuffix(e.Name, shared[e.Place])
	}
	return list
}

// match gives entries their partners. It asks for less and less in common, but
// pairs two only if neither has another candidate.
func match(before, after []*entry) {
	// Packages that differ are different code, unless the two sides have none in
	// common: then the module has moved.
	packages := map[string]bool{}
	for _, e := range before {
		packages[e.Package] = true
	}
	moved := !slices.ContainsFunc(after, func(e *entry) bool { return packages[e.Package] })

	for _, ignored := range [][]int{{}, {job}, {cpu}, {job, cpu}, {job, cpu, system}, {job, cpu, system, pkg}} {
		for _, bare := range [][2]bool{{false, false}, {false, true}, {true, false}, {true, true}} {
			olds, news := unmatched(before, bare[0], ignored), unmatched(after, bare[1], ignored)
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

// unmatched groups the entries that have no partner: by name, which if bare is without
// GOMAXPROCS, and by the traits that are not ignored.
func unmatched(list []*entry, bare bool, ignored []int) map[key][]*entry {
	groups := map[key][]*entry{}
	for _, e := range list {
		k := key{e.Name, e.traits}
		if bare {
			k.name = e.base
		}
		for _, i := range ignored {
			k.traits[i] = ""
		}
		if e.partner == nil {
			groups[k] = append(groups[k], e)
		}
	}
	return groups
}

// name is what an entry and its partner have in common.
func (e *entry) name() string {
	if p := e.partner; p != nil && p.base != e.base && (p.Name == e.Name || p.base == e.Name) {
		return e.Name
	}
	return e.base
}

// label adds to each entry's name the traits that tell it from its namesakes. Partners
// take the new one's label, and are told only from others that are compared.
func label(olds, news []*entry) {
	all, namesakes := slices.Concat(olds, news), map[string][]*entry{}
	for _, e := range all {
		namesakes[e.name()] = append(namesakes[e.name()], e)
	}
	for _, e := range all {
		var distinct []string
		for i, trait := range e.traits {
			differs := func(other *entry) bool {
				return other.traits[i] != trait && (e.partner == nil || other.partner != nil && slices.Contains(news, other))
			}
			if trait != "" && slices.ContainsFunc(namesakes[e.name()], differs) {
				distinct = append(distinct, trait)
			}
		}
		if e.label = e.name(); distinct != nil {
			e.label += " (" + strings.Join(distinct, ", ") + ")"
		}
		if e.partner != nil {
			e.partner.label = e.label
		}
	}
}
