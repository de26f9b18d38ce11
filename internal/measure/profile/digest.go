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

// digest divides a CPU profile of so many replies into stages, and finds its top functions and its flame graph.
func digest(name string, cpu *pprof.Profile, replies float64) record.Profile {
	root := &record.Frame{Name: "all"}
	flat, cum := map[string]int{}, map[string]int{}
	for _, sample := range cpu.Sample {
		n, stack := int(sample.Value[0]), functions(sample)
		stage := stageOf(stack, strings.Join(sample.Label[contract.StageLabel], ""))
		for i, function := range stack {
			stack[i] = shorten(function)
		}
		grow(root, stage, stack, n)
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
	for _, stage := range record.Stages {
		p.Stages[stage] = 0
	}
	for _, stage := range root.Children {
		p.Stages[stage.Name] = share(stage.Samples)
	}
	order(root)
	slices.SortFunc(root.Children, func(a, b *record.Frame) int {
		return slices.Index(record.Stages, a.Name) - slices.Index(record.Stages, b.Name)
	})

	busiest := slices.SortedFunc(maps.Keys(flat), func(a, b string) int { return cmp.Or(flat[b]-flat[a], cmp.Compare(a, b)) })
	for _, function := range busiest[:min(len(busiest), topFunctions)] {
		p.Top = append(p.Top, record.Function{Name: function, Flat: share(flat[function]), Cum: share(cum[function])})
	}
	return p
}

// functions returns a sample's stack, callers first, and never empty.
func functions(sample *pprof.Sample) []string {
	var stack []string
	for _, location := range sample.Location {
		for _, line := range location.Line {
			if line.Function != nil && line.Function.Name != "" {
				stack = append(stack, line.Function.Name)
			}
		}
	}
	if len(stack) == 0 {
		return []string{"unknown"}
	}
	slices.Reverse(stack)
	return stack
}

var longPaths = strings.NewReplacer(modulePrefix+"internal/", "", modulePrefix, "", "github.com/bytedance/", "", "github.com/", "", "golang.org/", "")

func shorten(function string) string { return longPaths.Replace(function) }

// grow adds n samples under their stage, so that the graph reads like the stage
// bar. It leaves out the frames of the loop that drives the work.
func grow(root *record.Frame, stage string, stack []string, n int) {
	if i := slices.Index(stack, "peer.(*Options).Respond"); i >= 0 {
		stack = stack[i:]
	}
	add(root, stage, slices.Concat([]string{stage}, stack), n)
}

// Flame returns the flame graph of one type of a profile's values, such as "alloc_space".
func Flame(p *pprof.Profile, valueType string) *record.Frame {
	root := &record.Frame{Name: "all"}
	column, err := p.SampleIndexByName(valueType)
	if err != nil {
		return root
	}
	for _, sample := range p.Sample {
		stack := functions(sample)
		for i, function := range stack {
			stack[i] = shorten(function)
		}
		add(root, "", stack, int(sample.Value[column]))
	}
	order(root)
	return root
}

func add(root *record.Frame, stage string, stack []string, n int) {
	root.Samples += n
	frame := root
	for _, name := range stack {
		i := slices.IndexFunc(frame.Children, func(child *record.Frame) bool { return child.Name == name })
		if i < 0 {
			i, frame.Children = len(frame.Children), append(frame.Children, &record.Frame{Name: name, Stage: stage})
		}
		frame = frame.Children[i]
		frame.Samples += n
	}
}

func order(frame *record.Frame) {
	slices.SortFunc(frame.Children, func(a, b *record.Frame) int { return cmp.Or(b.Samples-a.Samples, cmp.Compare(a.Name, b.Name)) })
	for _, child := range frame.Children {
		order(child)
	}
}
