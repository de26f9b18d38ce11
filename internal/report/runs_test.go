package report

import (
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/testdata/runtest"
)

var floor = matrix.Contender{Strategy: matrix.Floor, Codec: matrix.NoCodec}

// plausible invents costs that behave as the designs do.
func plausible(cell matrix.Cell, c matrix.Contender) float64 {
	size := float64(cell.Size)
	fails := cell.Shape == matrix.FailEarly || cell.Shape == matrix.FailLate
	if fails && (c == floor || c.Strategy == matrix.Unchecked) || c.Outside() && cell.Path != matrix.Stdio {
		return 0
	}
	if c.Strategy == matrix.Spliced && cell.Path != matrix.Wrap {
		return 0
	}
	perByte := map[string]float64{"std": 2, "jsonv2": 1.5, "goccy": 1, "sonic": 0.5, "direct": 0.625, matrix.OwnCodec: 4}[c.Codec]
	if cell.Shape == matrix.Raw {
		perByte *= map[bool]float64{true: 2, false: 4}[c.Codec == "direct"]
	}
	encode := 256 + perByte*size
	check := map[string]float64{"gate": encode, "persite": 16, "typed": 128 + size/16}[c.Strategy]
	switch {
	case c == floor:
		encode = 32 + size/32
	case c.Strategy == "persite" && cell.Shape != matrix.File:
		check = perByte * size / 4
	case c.Strategy == "typed" && cell.Shape == matrix.Sealed:
		check = 0
	}
	if cell.Shape == matrix.Hooked && c.Strategy != "single" && !c.IsReference() {
		check = encode
	}
	switch {
	case cell.Path == matrix.Wrap && c.Strategy == "single":
		return 3.5 * encode
	case c.Strategy == matrix.Spliced:
		return 1.125 * encode
	case cell.Path == matrix.Wrap:
		return 2*encode + check
	case cell.Path == matrix.Memory && c.Strategy == "single":
		return 2048 + 4*encode
	case cell.Path == matrix.Memory:
		return 2048 + check
	case cell.Path != matrix.Encode:
		return 32768 + size/2 + encode + check
	}
	return encode + check
}

func withReferences(codecs ...string) []matrix.Contender {
	all := []matrix.Contender{floor}
	for _, codec := range codecs {
		all = append(all, runtest.Under(codec, "gate", "persite", "single", "typed", matrix.Unchecked, matrix.Spliced)...)
	}
	return all
}

// presetRun is as large as a real run of that preset.
func presetRun(name string, profiles int) *record.Run {
	preset, _ := matrix.PresetNamed(name, catalog.Builtin.Axes())
	run := runtest.Run(10, preset.Cells(matrix.Selection{}), withReferences(catalog.Builtin.Axes().Codecs...), plausible)
	furnish(run, profiles)
	return run
}

// defaultRun has the cells of a default run: some for all codecs, and more for std.
func defaultRun() *record.Run {
	common, more := []matrix.Shape{matrix.File, matrix.List, matrix.Raw}, []matrix.Shape{matrix.Hooked, matrix.Preencoded}
	shared := slices.Concat(
		runtest.Cells(matrix.Encode, common, matrix.KB, 10*matrix.KB, 100*matrix.KB, matrix.MB),
		runtest.Cells(matrix.Stdio, common[:1], matrix.KB, matrix.MB))
	cells := slices.Concat(shared, runtest.Cells(matrix.Encode, more, matrix.KB, 100*matrix.KB),
		runtest.Cells(matrix.Wrap, slices.Concat(common, more), matrix.KB, 100*matrix.KB),
		runtest.Cells(matrix.Memory, slices.Concat(common, more), matrix.KB, 100*matrix.KB))
	run := runtest.Run(6, cells, withReferences(catalog.Builtin.Axes().Codecs...), func(cell matrix.Cell, c matrix.Contender) float64 {
		if c.Codec != "std" && !slices.Contains(shared, cell) {
			return 0
		}
		return plausible(cell, c)
	})
	furnish(run, 0)
	return run
}

// subjectsRun times outside subjects alone, in the order given, at a cost a byte.
func subjectsRun(names []string, perByte ...float64) *record.Run {
	contenders := runtest.Under(matrix.OwnCodec, names...)
	run := runtest.Run(6, runtest.Cells(matrix.Stdio, []matrix.Shape{matrix.File, matrix.Raw}, matrix.KB, matrix.MB), contenders, func(cell matrix.Cell, c matrix.Contender) float64 {
		return 30000 + perByte[slices.Index(contenders, c)]*float64(cell.Size)
	})
	furnish(run, 0)
	for _, c := range contenders {
		run.Subjects = append(run.Subjects, record.Subject{Contender: c})
	}
	return run
}

// sampleRun is small, and has some of everything that a run can hold.
func sampleRun() *record.Run {
	cells := slices.Concat(
		runtest.Cells(matrix.Encode, []matrix.Shape{matrix.File, matrix.List}, matrix.KB, matrix.MB),
		runtest.Cells(matrix.Encode, []matrix.Shape{matrix.Sealed}, matrix.MB),
		runtest.Cells(matrix.Stdio, []matrix.Shape{matrix.File}, matrix.KB, matrix.MB),
	)
	outside, broken := matrix.Contender{Strategy: "mine", Codec: matrix.OwnCodec}, matrix.Contender{Strategy: "persite", Codec: "std"}
	run := runtest.Run(6, cells, append(slices.DeleteFunc(withReferences("std", "sonic"), func(c matrix.Contender) bool { return c == broken }), outside), plausible)
	run.Command = append(run.Command, "--subject", "mine=python3 'my subject.py'")
	furnish(run, 2)
	run.Subjects = []record.Subject{{Contender: outside, Name: "example", Version: "1.0", Command: []string{"python3", "my subject.py"}}}
	run.Suite = append(run.Suite, record.Finding{
		Subject: broken.String(), Transport: "stdio", Case: "result/nan", Status: record.Fail, Required: true,
		Why: "NaN has no JSON form", Detail: "want: a refusal\ngot: {\"result\":null}",
	})
	run.Excluded = []record.Exclusion{{Contender: broken, Reason: "it failed result/nan", Failed: true}}
	run.Loads = []record.Load{{
		Contender: matrix.Contender{Strategy: "gate", Codec: "std"}, Cell: cells[5], Concurrency: 64, Rate: 5000,
		PerSecond: []float64{20000, 21000, 22000}, P50Ns: []float64{9e4}, P99Ns: []float64{4e5},
		BehindP50Ns: []float64{1e6}, BehindP99Ns: []float64{5e6}, PeakBytes: []float64{48 << 20},
	}}
	return run
}

// furnish adds a suite, cold replies, seals and profiles to match the series.
func furnish(run *record.Run, profiles int) {
	for i, s := range catalog.Builtin.Axes().Strategies {
		run.Sources = append(run.Sources, record.Source{Strategy: s, Lines: []int{11, 278, 9, 810}[i], Sites: 1 + i})
	}
	for _, own := range groupBy(run.Series, func(s record.Series) matrix.Contender { return s.Contender }) {
		c := own[0].Contender
		if c.IsReference() {
			continue
		}
		add := func(name string, status record.Status, why string) {
			run.Suite = append(run.Suite, record.Finding{Subject: c.String(), Transport: "stdio", Case: name, Status: status, Required: why == "", Why: why})
		}
		passIf := map[bool]record.Status{true: record.Pass, false: record.Fail}
		add("result/plain", record.Pass, "")
		if c.Outside() {
			add("handler/goexit", record.Skip, "")
			run.Suite[len(run.Suite)-1].Detail = "the subject does not list it"
			continue
		}
		add("handler/goexit", record.Pass, "")
		add("extra/hook-once", passIf[c.Strategy == "single"], "Is a hook with side effects run only once?")
		add("extra/separators", passIf[c.Codec != "sonic"], "Is U+2028 escaped?")
		cell := run.Series[0].Cell
		run.Cold = append(run.Cold, record.Once{Contender: c, Cell: cell, Ns: []float64{100 * plausible(cell, c)}})
	}
	for _, s := range run.Series {
		if s.Cell.Shape == matrix.Sealed && s.Strategy == "typed" {
			run.Seals = append(run.Seals, record.Once{Contender: s.Contender, Cell: s.Cell, Ns: []float64{float64(s.Cell.Size)}})
		}
		if !s.Reference && len(run.Profiles) < profiles {
			run.Profiles = append(run.Profiles, madeProfile(matrix.Name(s.Cell, s.Contender), 1+profiles/6))
		}
	}
}

func madeProfile(name string, depth int) record.Profile {
	var calls func(samples, depth int) []*record.Frame
	calls = func(samples, depth int) []*record.Frame {
		if depth == 0 {
			return nil
		}
		return []*record.Frame{
			{Name: fmt.Sprint("encoding/json.structEncoder.encode", depth), Samples: samples * 6 / 10, Children: calls(samples*6/10, depth-1)},
			{Name: "encoding/json.appendString[go.shape.string]", Samples: samples * 3 / 10, Children: calls(samples*3/10, depth-1)},
		}
	}
	return record.Profile{
		Name: name, Samples: 1000, Files: map[string]string{"cpu": "cpu.pprof"},
		Stages: map[string]float64{"check": 0.45, "encode": 0.4, "frame": 0.02, "write": 0, "gc": 0.1, "other": 0.03},
		Top:    []record.Function{{Name: "encoding/json.appendString[go.shape.string]", Flat: 0.7, Cum: 0.8}},
		Flame: &record.Frame{Name: "all", Samples: 1000, Children: []*record.Frame{
			{Name: "example.com/strategies/gate.Strategy.Prepare", Stage: "check", Samples: 450, Children: calls(450, depth)},
			{Name: "example.com/peer.(*Conn).send", Stage: "encode", Samples: 400, Children: calls(400, depth)},
			{Name: "runtime.gcBgMarkWorker", Stage: "gc", Samples: 100},
		}},
	}
}

// trafficRun has so many replies and notifications of 1,000 bytes. Under std each
// takes 1µs, or 2µs for a reply under gate; under direct, a quarter of that. The
// notifications are timed only on encode.
func trafficRun(replies, notifications int, paths ...matrix.Path) *record.Run {
	const reply, update = "recorded-session.new", "recorded-notification-session.update"
	t := new(record.Traffic)
	weigh := func(shape matrix.Shape, n int, v *record.Volume) []record.Weight {
		if v.Add(n, int64(1000*n)); n == 0 {
			return nil
		}
		return []record.Weight{{Shape: shape, Size: 1000, Share: 1, Bytes: v.Bytes, Messages: float64(n)}}
	}
	t.Mix, t.Calls = weigh(reply, replies, &t.Replies), weigh(update, notifications, &t.Notifications)
	var cells []matrix.Cell
	for _, path := range paths {
		if replies > 0 {
			cells = append(cells, matrix.Cell{Path: path, Shape: reply, Size: 1000})
		}
		if notifications > 0 && path == matrix.Encode {
			cells = append(cells, matrix.Cell{Path: path, Shape: update, Size: 1000})
		}
	}
	run := runtest.Run(10, cells, slices.Concat(
		runtest.Under("std", "gate", "single", matrix.Unchecked), runtest.Under("direct", "gate", "single", matrix.Unchecked),
	), func(cell matrix.Cell, c matrix.Contender) float64 {
		if cell.Shape == update && !c.IsReference() {
			return 0
		}
		return map[string]float64{"std": 1000, "direct": 250}[c.Codec] * map[bool]float64{true: 2, false: 1}[c.Strategy == "gate"]
	})
	run.Traffic = t
	return run
}

// designsRun has three designs in a project of their own, of which one rejected a shape.
func designsRun() *record.Run {
	run := subjectsRun([]string{"gate", "persite", "single"}, 6.4, 4.01, 4)
	run.Project = record.Commit{Hash: "fedcba9876543210fedcba9876543210fedcba98", Dirty: true}
	run.Subjects[0].Revision = "main (1a2b3c4d5e6f)"
	run.Subjects[1].Provisional, run.Subjects[1].Known = true, []string{"id/large"}
	run.Suite = append(run.Suite, record.Finding{Subject: "persite", Transport: "stdio", Case: "id/large", Status: record.Fail, Required: true})
	lost := run.Series[len(run.Series)-1]
	run.Series = run.Series[:len(run.Series)-1]
	run.Excluded = []record.Exclusion{{
		Contender: lost.Contender, Path: lost.Cell.Path, Shape: lost.Cell.Shape, Size: lost.Cell.Size, Reason: "error -32602: unknown field",
	}}
	return run
}

// replayRun has a program's own methods.
func replayRun() *record.Run {
	cells := []matrix.Cell{{Path: matrix.Stdio, Shape: "ping", Size: 2}, {Path: matrix.Stdio, Shape: "search_nodes", Size: 5310}}
	contenders := runtest.Under(matrix.OwnCodec, "old", "new")
	run := runtest.Run(6, cells, contenders, func(cell matrix.Cell, c matrix.Contender) float64 {
		return 200000 + map[string]float64{"old": 100, "new": 150}[c.Strategy]*float64(cell.Size)
	})
	for _, s := range run.Series {
		for _, sample := range s.Samples {
			ns := sample.Values[record.NsPerOp]
			sample.Values[record.P50Ns], sample.Values[record.P95Ns], sample.Values[record.P99Ns] = ns, 2*ns, 4*ns
		}
	}
	run.Subjects = []record.Subject{{Contender: contenders[0], Provisional: true}, {Contender: contenders[1], Provisional: true}}
	run.Notes = []string{"Left out delete_entities; add it with --allow delete_entities."}
	return run
}

// stallRun has a subject that is typically the faster, and far slower on the mean.
func stallRun() *record.Run {
	run := subjectsRun([]string{"sound", "stall"}, 4, 3)
	for _, s := range run.Series {
		for _, sample := range s.Samples {
			sample.Values[record.MeanNsPerOp] = sample.Values[record.NsPerOp] * map[string]float64{"sound": 1, "stall": 8}[s.Strategy]
		}
	}
	return run
}
