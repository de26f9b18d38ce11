package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/testdata/runtest"
)

// pageRun has gaps, as a default run does: some cells are under std alone. Its
// profiles are of a cell that it did not time, so their times are their own.
func pageRun() *record.Run {
	shapes := []matrix.Shape{matrix.File, matrix.List, matrix.Raw}
	var cells []matrix.Cell
	for _, path := range []matrix.Path{matrix.Encode, matrix.Wrap, matrix.Memory} {
		cells = append(cells, runtest.Cells(path, shapes, 100, matrix.KB, matrix.MB)...)
	}
	cells = append(cells, runtest.Cells(matrix.Stdio, shapes[:1], matrix.KB, matrix.MB)...)
	run := runtest.Run(6, cells, withReferences("std", "sonic"), func(cell matrix.Cell, c matrix.Contender) float64 {
		if c.Codec == "sonic" && (cell.Path == matrix.Memory || cell.Path == matrix.Stdio) {
			return 0
		}
		return plausible(cell, c)
	})
	furnish(run, 0)

	name := func(strategy string) string {
		return matrix.Name(matrix.Cell{Path: matrix.Encode, Shape: matrix.Blob, Size: matrix.MB}, matrix.Contender{Strategy: strategy, Codec: "std"})
	}
	gate, single := madeProfile(name("gate"), 1), madeProfile(name("single"), 1)
	single.Flame.Samples, single.Flame.Children = 550, single.Flame.Children[1:]
	single.Stages = map[string]float64{"encode": 400.0 / 550, "gc": 100.0 / 550, "other": 50.0 / 550}
	// The two reach the same encoder through callers of different names.
	single.Flame.Children[0].Name = "example.com/strategies/single.Strategy.Encode"
	gate.CPUNs, single.CPUNs = 1e6, 0.55e6
	run.Profiles = []record.Profile{gate, single}
	return run
}

func pageFile(t *testing.T, run *record.Run) string {
	dir, _ := saved(t, run)
	return filepath.Join(dir, HTMLFile)
}

func TestPageInChromium(t *testing.T) {
	b, file := startBrowser(t), pageFile(t, pageRun())
	for name, test := range map[string]func(*testing.T, *browser){
		"the first screen":             testFirstScreen,
		"other kinds of run":           testOtherRuns,
		"an address gives the view":    testAddress,
		"back":                         testBack,
		"what was not timed":           testGaps,
		"the baseline":                 testBaseline,
		"stage bars":                   testStageBars,
		"zooming a flame graph":        testFlameZoom,
		"searching a flame graph":      testFlameSearch,
		"the difference of two flames": testFlameDifference,
		"a flame graph by keys":        testFlameKeys,
		"print":                        testPrint,
		"a phone":                      testPhone,
		"hostile text":                 testHostilePage,
		"a reload":                     testReload,
		"a shared link":                testSharedLink,
		"the baselines on offer":       testBaselinesOnOffer,
		"the suite":                    testSuiteSection,
		"the gate's cost":              testGateCost,
		"the caption":                  testCaption,
		"the gate's page":              testDifferencePage,
		"no script":                    testNoScript,
	} {
		t.Run(name, func(t *testing.T) {
			b.within(t).open(file, 1280)
			test(t, b)
			assert.Empty(t, b.complaints())
		})
	}

	// Silence means something only if a fault would be heard.
	faulty := filepath.Join(t.TempDir(), "faulty.html")
	require.NoError(t, os.WriteFile(faulty, []byte(`<img src="missing.png"><script>missing()</script>`), 0o666))
	b.open(faulty, 360)
	assert.Regexp(t, "request for file:.*missing.png", b.complaints())
	assert.Regexp(t, "Runtime.exceptionThrown", b.complaints())
}

// pick sets a section's pickers, given as AXIS=VALUE.
func (b *browser) pick(section string, picks ...string) {
	b.t.Helper()
	for _, pick := range picks {
		axis, value, _ := strings.Cut(pick, "=")
		require.Equal(b.t, value, b.eval(fmt.Sprintf(`{
			const select = %s[0];
			select.value = %q;
			select.dispatchEvent(new Event("change"));
			select.value
		}`, visible(fmt.Sprintf("#%s select[name=%s]", section, axis)), value)))
		b.await("true")
	}
}

// sizes returns what that section's pickers say, and what it shows.
func (b *browser) sizes() string {
	return fmt.Sprint(b.each("#sizes select", "e.value"), b.each("#sizes details", `e.querySelector("summary").textContent`), b.each("#sizes .chart", "e.ariaLabel"))
}

const pickedSizes = "[sonic typed wrap list] [list on wrap] [Time a reply Time relative to typed]"

func (b *browser) pickSizes() {
	b.pick("sizes", "codec=sonic", "baseline=typed", "path=wrap", "shape=list")
}

func frame(name string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(".frame")].find(e => !e.closest("[hidden]") && e.textContent.includes(%q)).querySelector("rect")`, name)
}

// widths returns the first frame of each name as a share of the graph.
func (b *browser) widths(names ...string) (shares []any) {
	for _, name := range names {
		shares = append(shares, b.eval(frame(name)+`.getBoundingClientRect().width / `+visible(".flame")+`[0].clientWidth`))
	}
	return shares
}

// firstScreen returns the text of those elements that need no scrolling.
func (b *browser) firstScreen(selector string) string {
	return fmt.Sprint(b.each(selector, `e.getBoundingClientRect().bottom <= innerHeight ? e.innerText ?? e.ariaLabel : ""`))
}

func testFirstScreen(t *testing.T, b *browser) {
	assert.Equal(t, "[single typed typed]", b.firstScreen(".cards b"))
	r := reportOf(t, pageRun(), Options{})
	assert.Equal(t, "["+r.headline(r.Picks[0]).Text+"]", b.firstScreen(".verdict h3"))
	assert.Equal(t, []any{"Time on encode, against gate/std"}, b.each("#answer .chart", "e.ariaLabel"))

	b.click(visible("button[value=memory]") + "[0]")
	assert.Equal(t, r.headline(r.Picks[2]).Text, b.text(".verdict h3"))
	assert.Equal(t, []any{"memory"}, b.each(".cards [aria-pressed=true]", "e.value"))
	b.pick("answer", "codec=sonic")
	assert.Contains(t, b.text("#answer"), "--path memory --codec sonic")
	b.click(visible("button[value=values]") + "[0]")
	assert.Equal(t, []any{"Time on wrap, against gate/sonic"}, b.each("#answer .chart", "e.ariaLabel"))
}

func testOtherRuns(t *testing.T, b *browser) {
	b.open(pageFile(t, designsRun()), 1280)
	assert.Contains(t, b.firstScreen(".alert"), "id/large")
	assert.Equal(t, []any{"baseline"}, b.each("#answer select", "e.name"))
	b.pick("answer", "baseline=single")
	assert.Equal(t, []any{"Time on stdio, against single"}, b.each("#answer .chart", "e.ariaLabel"))
	assert.Contains(t, b.sizes(), "Time relative to single")

	r := reportOf(t, trafficRun(1, 99, matrix.Encode, matrix.Wrap), Options{})
	b.open(pageFile(t, r.run), 1280)
	assert.Contains(t, b.text(".verdict h3"), r.simplestWillDo())
	b.click(visible("button[value=values]") + "[0]")
	assert.Equal(t, r.headline(r.Picks[1]).Text, b.text(".verdict h3"))
	assert.NotContains(t, b.text(".verdict h3"), r.simplestWillDo(), "that was timed on another path")
}

func testAddress(t *testing.T, b *browser) {
	b.pickSizes()
	b.click(visible("button[value=values]") + "[0]")
	b.click(visible("#answer .fold summary") + "[0]")
	b.pick("profiles", "graph=difference")
	b.click(frame("Prepare"))
	b.click(visible("#profiles input") + "[0]")
	b.press("e", "n", "c")
	b.click(frame("send"))
	b.click(visible("nav a[href*='#costs']") + "[0]")
	view := func() []any { return []any{b.sizes(), b.text("main"), b.widths("send"), b.each(".fold", "e.open")} }
	want := view()
	require.Equal(t, pickedSizes, want[0])
	require.Len(t, b.each(".fold[open]", "1"), 1)

	b.load("Page.reload", nil)
	assert.Equal(t, want, view(), "after a reload")
	address := b.eval("location.href")
	b.load("Page.navigate", object{"url": "about:blank"})
	b.load("Page.navigate", object{"url": address})
	assert.Equal(t, want, view(), "for whoever is sent the address")
	b.awaitSection("costs")

	b.eval(`location.hash = "#sizes?shape=raw&path=<b>&zoom=length&%"`)
	b.await(`document.querySelector("#sizes .missing").textContent !== ""`)
	assert.Contains(t, b.sizes(), "raw on encode")
	assert.Contains(t, b.text("#sizes .missing"), "<b>")
}

func testBack(t *testing.T, b *browser) {
	b.pickSizes()
	b.load("Page.navigate", object{"url": "about:blank"})
	b.back()
	b.awaitSection("sizes")
	assert.Equal(t, pickedSizes, b.sizes())

	b.click(visible("nav a[href*='#costs']") + "[0]")
	b.pick("sizes", "shape=raw")
	b.eval("history.back()")
	b.await(`document.querySelector("[name=shape]").value === "list"`)
	assert.Equal(t, pickedSizes, b.sizes(), "within the page")
}

func testGaps(t *testing.T, b *browser) {
	b.pick("sizes", "path=stdio")
	b.pick("sizes", "codec=sonic")
	assert.Contains(t, b.sizes(), "[sonic gate encode file] [file on encode]")
	assert.Equal(t, []any{2.0}, b.each("#sizes [name=path]", "e.length"))
	assert.Contains(t, b.text("#sizes .missing"), "stdio")
	b.pick("sizes", "codec=std")
	assert.Contains(t, b.sizes(), "[file on stdio]", "the wish is kept")
	assert.Empty(t, b.text("#sizes .missing"))
}

func testBaseline(t *testing.T, b *browser) {
	b.pick("profiles", "graph=difference")
	b.click(visible("button[value='single/std']") + "[0]")
	assert.Contains(t, b.text("#profiles"), "single/std, against gate/std")
	b.pick("sizes", "codec=std", "baseline=single")
	b.click(visible("button[value='gate/std']") + "[0]")

	assert.NotContains(t, b.each("select[name=baseline]", `e.value === "single"`), false)
	assert.Equal(t, []any{"Time on encode, against single/std", "Time a reply", "Time relative to single"}, b.each("#answer .chart, #sizes .chart", "e.ariaLabel"))
	assert.Contains(t, b.text("#profiles"), "gate/std, against single/std")
	assert.Regexp(t, `^\+(99|10[01])% .*\|\+(99|10[01])% [^|]*$`, b.text("#sizes .panel tbody tr:first-child td:last-child small"), "gate's wall and CPU times")
	assert.Empty(t, b.text("#sizes .panel tbody tr:nth-child(3) small"), "single's own")
}

func testStageBars(t *testing.T, b *browser) {
	const width = "e.getBoundingClientRect().width"
	bars, encodes := b.each(".stack", width), b.each(".stack .stage-encode", width)
	assert.InDelta(t, 0.55, bars[1].(float64)/bars[0].(float64), 0.005)
	assert.InDelta(t, encodes[0], encodes[1], 1, "the same time has the same length")
	assert.Equal(t, "1.00ms|550µs", b.text(".stacks b"))
	assert.Contains(t, b.text(".stacks small span"), "|frame 20.0µs|", "however small the stage")
}

func testFlameZoom(t *testing.T, b *browser) {
	assert.InDeltaSlice(t, []float64{0.45, 0.1}, b.widths("Prepare", "gcBgMarkWorker"), 0.01)
	b.click(frame("Prepare"))
	assert.InDeltaSlice(t, []float64{1, 0.6, 0}, b.widths("Prepare", "structEncoder", "gcBgMarkWorker"), 0.01)
	assert.Contains(t, b.text("figcaption"), "Prepare: 45.0%, check")
	b.click(frame("all"))
	assert.InDelta(t, 0.1, b.widths("gcBgMarkWorker")[0], 0.01)
}

func testFlameSearch(t *testing.T, b *browser) {
	fill := func(name string) any { return b.eval(`getComputedStyle(` + frame(name) + `).fill`) }
	require.Equal(t, fill("Prepare"), fill("appendString"))
	b.click(visible("#profiles input") + "[0]")
	b.press("A", "P", "P")
	assert.Equal(t, "2 of the frames drawn, with 25.5% of the time.", b.text("output"))
	assert.NotEqual(t, fill("Prepare"), fill("appendString"))
	b.press("Enter", "n")
	assert.Contains(t, b.text("figcaption"), "appendString[go.shape.string]: 12.0%, encode")
	b.press("/", "[")
	assert.Equal(t, "No frame drawn here matches.", b.text("output"))

	b.eval(`location.hash = "#profiles?find=e"`)
	b.await(`document.querySelector("input").value === "e"`)
	assert.Contains(t, b.text("output"), "with 95.0%", "a match within a match counts once")
}

func testFlameDifference(t *testing.T, b *browser) {
	b.pick("profiles", "graph=difference")
	assert.Equal(t, []any{"change3", "change2"}, []any{b.shade("all"), b.shade("Prepare")})
	assert.Equal(t, "encoding/json.structEncoder.encode1\t510µs\t240µs\t+270µs", b.text("#profiles tbody tr:first-child"))

	b.click(visible("button[value='single/std']") + "[0]")
	assert.Equal(t, []any{"change-3", "change-3"}, []any{b.shade("all"), b.shade("single.Strategy")})
	assert.Empty(t, b.each(".frame:is(.change1, .change2, .change3)", "1"), "nothing on the faster side is slower")
	assert.Contains(t, b.text("#profiles tbody"), "Prepare\t0ns\t45.0µs\t-45.0µs", "only the baseline calls it")
}

func testFlameKeys(t *testing.T, b *browser) {
	focused := func() any { return b.eval(`document.activeElement.querySelector("text")?.textContent`) }
	b.eval(visible(".stacks button") + ".at(-1).focus()")
	b.press("Tab")
	assert.Equal(t, "all", focused())
	b.press("ArrowDown", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft")
	assert.Equal(t, "peer.(*Conn).send", focused())
	assert.Equal(t, "5px", b.eval(`getComputedStyle(`+frame("send")+`).strokeWidth`), "the focus can be seen")
	b.press("Enter")
	assert.InDeltaSlice(t, []float64{1, 0}, b.widths("send", "Prepare"), 0.01)
	b.press("ArrowDown", "ArrowLeft", "ArrowUp")
	assert.Equal(t, "peer.(*Conn).send", focused(), "what the zoom hides is passed over")
	b.press("Escape")
	assert.InDelta(t, 0.4, b.widths("send")[0], 0.01)
	assert.Len(t, b.each(".flame .frame:not([tabindex='-1'])", "1"), 1, "Tab stops once")
}

func testPrint(t *testing.T, b *browser) {
	const folded = "#method .fold table"
	require.Empty(t, b.text(folded))

	b.call("Emulation.setEmulatedMedia", object{"media": "print"}, nil)
	defer b.call("Emulation.setEmulatedMedia", object{"media": ""}, nil)
	b.resize(688) // A4, within the margins
	assert.Contains(t, b.text(folded), "GOGC")
	assert.NotContains(t, b.each("table", "e.getBoundingClientRect().right <= innerWidth"), false)
	assert.Len(t, b.each(".verdict h3", "1"), 3, "the answer for every transport")
	assert.Equal(t, "file on encode", b.text("#sizes summary"), "in place of the pickers")
}

const fitsWidth = `document.documentElement.scrollWidth <= innerWidth`

func testPhone(t *testing.T, b *browser) {
	b.resize(360)
	b.eval(`document.querySelectorAll(".fold").forEach(e => e.open = true)`)
	assert.Equal(t, true, b.eval(fitsWidth))
	assert.NotContains(t, b.each(".scroll", "e.scrollWidth <= e.clientWidth"), false, "no figure is cut off")
	assert.Equal(t, `"1MB"`, b.each("#costs td:last-child", `getComputedStyle(e, "::before").content`)[0], "each keeps its column's name")
}

func testHostilePage(t *testing.T, b *browser) {
	run := hostileRun(hostile)
	b.open(pageFile(t, run), 360)
	assert.Equal(t, true, b.eval(fitsWidth))
	b.pick("sizes", "path=stdio", "baseline=typed")
	assert.Contains(t, b.text("#sizes .panel"), "<b id=planted>", "in what was packed")
	assert.Equal(t, "0 1", b.eval(`document.querySelectorAll("#planted").length + " " + document.scripts.length`))
	assert.Contains(t, b.text(".alert"), "<b id=planted>")
	assert.Equal(t, render.Command(run.Command...), b.text("#method pre"))
}

func testNoScript(t *testing.T, b *browser) {
	b.call("Emulation.setScriptExecutionDisabled", object{"value": true}, nil)
	defer b.call("Emulation.setScriptExecutionDisabled", object{"value": false}, nil)
	b.load("Page.reload", nil)
	assert.Empty(t, b.text(".pickers"))
	assert.Len(t, b.each(".verdict h3", "1"), 3)
	assert.Contains(t, b.text("#sizes summary"), "file on encode|list on encode")
	b.click(visible("#sizes summary") + "[0]")
	assert.Equal(t, []any{"Time a reply", "Time relative to gate"}, b.each("#sizes .chart", "e.ariaLabel"))
}

// awaitSection waits until a section is the first in view below the warnings.
func (b *browser) awaitSection(id string) {
	b.t.Helper()
	b.await(`Math.abs(document.getElementById("` + id + `").getBoundingClientRect().top - (document.querySelector(".alerts")?.offsetHeight ?? 0)) < 2`)
}

func (b *browser) shade(name string) any { return b.eval(frame(name) + `.parentNode.classList[1]`) }

// The views above are of another height once they are chosen.
func testReload(t *testing.T, b *browser) {
	b.click(visible("button[value=memory]") + "[0]")
	b.pick("answer", "codec=sonic")
	b.pick("costs", "shape=raw")
	b.eval("scrollTo(0, 0)")
	b.load("Page.reload", nil)
	b.awaitSection("costs")
	assert.Equal(t, []any{"encode", "raw"}, b.each("#costs select", "e.value"))
}

func testSharedLink(t *testing.T, b *browser) {
	b.open(pageFile(t, designsRun()), 1280)
	address := b.address + "#sizes?shape=raw"
	b.load("Page.navigate", object{"url": "about:blank"})
	b.load("Page.navigate", object{"url": address})
	b.awaitSection("sizes")
	require.Positive(t, b.eval("scrollY"))
	assert.Equal(t, []any{true, true}, b.each(".alert", "e.getBoundingClientRect().top >= 0"))
}

// sdkRun has an SDK as a reference, which is timed on stdio alone.
func sdkRun() *record.Run {
	run := sampleRun()
	for i, s := range run.Series {
		run.Series[i].Reference = s.Reference || s.Outside()
	}
	return run
}

func testBaselinesOnOffer(t *testing.T, b *browser) {
	b.open(pageFile(t, sdkRun()), 1280)
	offered := b.each("#answer [name=baseline]", "[...e.options].map(o => o.value)")[0].([]any)
	require.ElementsMatch(t, []any{"gate", "single", "typed", "unchecked"}, offered)
	for _, baseline := range offered {
		b.pick("answer", fmt.Sprint("baseline=", baseline))
		assert.Contains(t, b.each("#answer .chart", "e.ariaLabel")[0], fmt.Sprint("against ", baseline))
	}
	b.pick("sizes", "path=stdio", "baseline=mine")
	assert.Contains(t, b.sizes(), "Time relative to mine")
	assert.Contains(t, b.text("#answer .missing"), "mine", "the answer says that it cannot follow")
}

func testSuiteSection(t *testing.T, b *browser) {
	run := sdkRun()
	b.open(pageFile(t, run), 1280)
	for _, f := range run.Suite {
		if !f.Required {
			assert.Contains(t, b.text("#suite li"), f.Case+": "+f.Why)
		} else if f.Status == record.Skip {
			assert.Contains(t, b.text("#suite .finding"), f.Detail)
		}
	}
	b.pick("sizes", "path=stdio")
	assert.Contains(t, b.text("#sizes tbody th"), "mine (passes, skips 1)")

	run.Suite = slices.DeleteFunc(run.Suite, func(f record.Finding) bool { return f.Subject == "mine" })
	b.open(pageFile(t, run), 1280)
	assert.Contains(t, b.text("#answer tbody th"), "|mine (not checked)")
}

func testGateCost(t *testing.T, b *browser) {
	b.pick("costs", "path=wrap", "shape=list")
	assert.Equal(t, "|100B|1KB|1MB", b.text("#costs [data-axis] thead th"))
	assert.Equal(t, "std|sonic", b.text("#costs [data-axis] tbody th"))
}

func testCaption(t *testing.T, b *browser) {
	run := pageRun()
	run.Profiles[0] = madeProfile(run.Profiles[0].Name, 8)
	b.open(pageFile(t, run), 360)
	b.eval(frame("all") + `.parentNode.focus(); ` + frame("Prepare") + `.scrollIntoView({block: "end"})`)
	for range 6 {
		b.press("ArrowDown")
		b.await(`document.activeElement.querySelector("rect").getBoundingClientRect().bottom <= ` + visible("figcaption") + `[0].getBoundingClientRect().top + 1`)
	}
	assert.Contains(t, b.text("figcaption"), "structEncoder")
}

func testDifferencePage(t *testing.T, b *browser) {
	base, head := madeProfile("", 1).Flame, madeProfile("", 1).Flame
	for _, f := range []*record.Frame{head, head.Children[1], head.Children[1].Children[0]} {
		f.Samples += 500
	}
	html, err := DifferencePage(hostile, render.Doc{render.Heading("1 worse")}, []FlamePair{
		{"time", base, head, render.Duration}, {"no samples", base, nil, render.Bytes}, {"new", nil, head, render.Bytes},
	})
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "gate.html")
	require.NoError(t, os.WriteFile(file, html, 0o666))
	b.open(file, 1280)
	assert.Equal(t, "1 worse", b.text("#verdict h3"))
	assert.Equal(t, []any{"change3", "change0"}, []any{b.shade("send"), b.shade("Prepare")}, "another caller of the same function is not blamed")
	b.pick("profiles", "profile=new")
	assert.Equal(t, "change3", b.shade("all"))
}
