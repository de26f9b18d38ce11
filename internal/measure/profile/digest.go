package profile

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/record"
)

const topFunctions = 10

// digest divides a CPU profile of so many replies into stages, and finds its top
// functions and its flame graph. That has a frame for each stage at its foot, so that
// it reads like the stage bar, and leaves out the loop that drives the work.
func digest(name string, cpu *pprof.Profile, replies float64) record.Profile {
	root := &record.Frame{Name: "all"}
	for _, stage := range record.Stages {
		root.Children = append(root.Children, &record.Frame{Name: stage, Stage: stage})
	}
	flat, cum := map[string]int{}, map[string]int{}
	for _, sample := range cpu.Sample {
		n, stack := int(sample.Value[0]), functions(sample)
		stage := stageOf(stack, strings.Join(sample.Label[contract.StageLabel], ""))
		add(root, append([]string{stage}, stack[max(0, slices.Index(stack, respond)):]...), n)
		flat[stack[len(stack)-1]] += n
		slices.Sort(stack)
		for _, function := range slices.Compact(stack) { // once, however it recurses
			cum[function] += n
		}
	}

	p := record.Profile{Name: name, Samples: root.Samples, Flame: root, Stages: map[string]float64{}}
	if replies > 0 {
		p.CPUNs = math.Round(float64(root.Samples) * float64(cpu.Period) / replies)
	}
	share := func(n int) float64 { return float64(n) / float64(root.Samples) }
	for _, stage := range root.Children {
		p.Stages[stage.Name] = share(stage.Samples)
		order(stage)
	}
	root.Children = slices.DeleteFunc(root.Children, func(stage *record.Frame) bool { return stage.Samples == 0 })

	busiest := slices.SortedFunc(maps.Keys(flat), func(a, b string) int { return cmp.Or(flat[b]-flat[a], cmp.Compare(a, b)) })
	for _, function := range busiest[:min(len(busiest), topFunctions)] {
		p.Top = append(p.Top, record.Function{Name: function, Flat: share(flat[function]), Cum: share(cum[function])})
	}
	return p
}

const module = "github.com/acp-bench/acp-bench/"

var longPaths = strings.NewReplacer(module+"internal/", "", module, "", "github.com/bytedance/", "", "github.com/", "", "golang.org/", "")

// functions returns a sample's stack in short names, callers first, and never empty.
func functions(sample *pprof.Sample) (stack []string) {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			if line.Function != nil && line.Function.Name != "" {
				stack = append(stack, longPaths.Replace(line.Function.Name))
			}
		}
	}
	if stack == nil {
		return []string{"unknown"}
	}
	slices.Reverse(stack)
	return stack
}

// Flame returns the flame graph of one type of a profile's values, such as "alloc_space".
func Flame(p *pprof.Profile, valueType string) *record.Frame {
	root := &record.Frame{Name: "all"}
	if column, err := p.SampleIndexByName(valueType); err == nil {
		for _, sample := range p.Sample {
			add(root, functions(sample), int(sample.Value[column]))
		}
	}
	order(root)
	return root
}

// add gives n samples to a frame, and to the stack of those that it calls.
func add(frame *record.Frame, stack []string, n int) {
	if frame.Samples += n; len(stack) == 0 {
		return
	}
	i := slices.IndexFunc(frame.Children, func(child *record.Frame) bool { return child.Name == stack[0] })
	if i < 0 {
		i, frame.Children = len(frame.Children), append(frame.Children, &record.Frame{Name: stack[0], Stage: frame.Stage})
	}
	add(frame.Children[i], stack[1:], n)
}

func order(frame *record.Frame) {
	slices.SortFunc(frame.Children, func(a, b *record.Frame) int { return cmp.Or(b.Samples-a.Samples, cmp.Compare(a.Name, b.Name)) })
	for _, child := range frame.Children {
		order(child)
	}
}
