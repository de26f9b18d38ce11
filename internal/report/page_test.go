package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/runtest"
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
	gate, single := profile(name("gate"), 1), profile(name("single"), 1)
	single.Flame.Samples, single.Flame.Children = 550, single.Flame.Children[1:]
	single.Stages = map[string]float64{"encode": 400.0 / 550, "gc": 100.0 / 550, "other": 50.0 / 550}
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

const pickedSizes = "[wrap list sonic typed] [list on wrap under sonic] [Time a reply Time relative to typed]"

func (b *browser) pickSizes() {
	b.pick("sizes", "path=wrap", "shape=list", "codec=sonic", "baseline=typed")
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
	assert.Regexp(t, `^\[If your transport takes bytes.*\ssingle\s\d+% less time than gate; saves \S+ a reply If your transport encodes internally[^|]*in memory\styped\s\d+% less`,
		b.firstScreen(".cards button"))
	assert.Regexp(t, `With encoding/json, use single if your transport takes bytes \(\d+% less time than gate\).\s+A reply takes`, b.firstScreen(".verdict"))
	assert.Regexp(t, `^\[Mean time a reply on encode *\]$`, b.firstScreen(".chart"), "one chart")

	b.click(visible("button[value=memory]") + "[0]")
	assert.Contains(t, b.text(".verdict"), "use typed")
	assert.Equal(t, []any{"memory"}, b.each(".cards [aria-pressed=true]", "e.value"))
	b.pick("answer", "codec=sonic")
	assert.Contains(t, b.text("#answer"), "run with --path memory --codec sonic")
	b.click(visible("button[value=values]") + "[0]")
	assert.Contains(t, b.text(".verdict"), "With bytedance/sonic")
	assert.Equal(t, []any{"Mean time a reply on wrap"}, b.each("#answer .chart", "e.ariaLabel"))
}

func testOtherRuns(t *testing.T, b *browser) {
	run := subjectsRun([]string{"theirs", "mine"}, 4, 2)
	run.Subjects[1].Provisional, run.Subjects[1].Known = true, []string{"id/large"}
	b.open(pageFile(t, run), 1280)
	assert.Regexp(t, "PROVISIONAL mine .*id/large", b.firstScreen(".alert"))
	assert.Regexp(t, `is mine, which takes [\d.]+% less time than theirs`, b.firstScreen(".verdict"))
	assert.NotRegexp(t, "Codec|encoding/json|persite|under own", b.text("#answer, #sizes"))
	b.pick("answer", "baseline=mine")
	assert.Contains(t, b.text("#answer thead"), "against mine")
	assert.Contains(t, b.sizes(), "Time relative to mine")

	b.open(pageFile(t, trafficRun(matrix.Encode, 10, 1, 99)), 1280)
	assert.Regexp(t, `(?s)^\[With encoding/json, the strategy is worth .*hardly matters.*replies are 1.0% of the bytes.*For the replies alone`, b.firstScreen(".verdict"))
	assert.Equal(t, 1, strings.Count(b.text("#answer"), "hardly matters"))
}

func testAddress(t *testing.T, b *browser) {
	b.pickSizes()
	b.click(visible("button[value=values]") + "[0]")
	b.pick("profiles", "flame=difference")
	b.click(frame("Prepare"))
	b.click(visible("#profiles input") + "[0]")
	b.press("e", "n", "c")
	b.click(frame("send"))
	b.click(visible("nav a[href*='#costs']") + "[0]")
	view := func() []any { return []any{b.sizes(), b.text("main"), b.widths("send")} }
	want := view()
	require.Equal(t, pickedSizes, want[0])

	b.load("Page.reload", nil)
	assert.Equal(t, want, view(), "after a reload")
	address := b.eval("location.href")
	b.load("Page.navigate", object{"url": "about:blank"})
	b.load("Page.navigate", object{"url": address})
	assert.Equal(t, want, view(), "for whoever is sent the address")
	assert.InDelta(t, 0, b.each("#costs", "e.getBoundingClientRect().top")[0], 1, "who starts at the same section")

	b.eval(`location.hash = "#sizes?shape=raw&path=<b>&zoom=length&%"`)
	b.await(`document.querySelector("#sizes .missing").textContent !== ""`)
	assert.Contains(t, b.sizes(), "raw on encode")
	assert.Contains(t, b.text("#sizes .missing"), "<b>")
}

func testBack(t *testing.T, b *browser) {
	b.pickSizes()
	b.load("Page.navigate", object{"url": "about:blank"})
	b.back()
	assert.Equal(t, pickedSizes, b.sizes())

	b.click(visible("nav a[href*='#costs']") + "[0]")
	b.pick("sizes", "shape=raw")
	b.eval("history.back()")
	b.await(`document.querySelector("[name=shape]").value === "list"`)
	assert.Equal(t, pickedSizes, b.sizes(), "within the page")
}

func testGaps(t *testing.T, b *browser) {
	b.pickSizes()
	b.pick("sizes", "path=stdio")
	assert.Contains(t, b.sizes(), "[stdio file std typed] [file on stdio under std]")
	assert.Equal(t, []any{1.0}, b.each("#sizes [name=codec]", "e.length"))
	assert.Contains(t, b.text("#sizes .missing"), "The codec sonic is not on offer here, so this shows std.")
	b.pick("sizes", "path=wrap")
	assert.Equal(t, pickedSizes, b.sizes(), "the wish is kept")
	assert.Empty(t, b.text("#sizes .missing"))
}

func testBaseline(t *testing.T, b *browser) {
	b.pick("profiles", "flame=difference")
	b.click(visible("button[value='single/std']") + "[0]")
	assert.Contains(t, b.text("#profiles"), "single/std, against gate/std")
	b.pick("sizes", "codec=std", "baseline=single")
	b.click(visible("button[value='gate/std']") + "[0]")

	assert.NotContains(t, b.each("select[name=baseline]", `e.value === "single"`), false)
	assert.NotRegexp(t, `(against|relative to|than) gate`, b.text("#answer, #sizes, #sizes text, #profiles"))
	assert.Regexp(t, `in memory\styped\s\d+% less time than single`, b.text(".cards"))
	assert.Contains(t, b.text("#profiles"), "gate/std, against single/std")
	assert.Regexp(t, `^\+(99|10[01])\.\d% .*\|\+(99|10[01])\.\d% [^|]*$`, b.text("#sizes .below tbody tr:first-child td:last-child small"), "gate's wall and CPU times")
	assert.Empty(t, b.text("#sizes .below tbody tr:nth-child(3) small"), "single's own")
}

func testStageBars(t *testing.T, b *browser) {
	const width = "e.getBoundingClientRect().width"
	bars, encodes := b.each(".stack", width), b.each(".stack .stage-encode", width)
	assert.InDelta(t, 0.55, bars[1].(float64)/bars[0].(float64), 0.005)
	assert.InDelta(t, encodes[0], encodes[1], 1, "the same time has the same length")
	assert.Equal(t, "1.00ms|550µs", b.text(".stacks b"))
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
	shade := func(name string) any { return b.eval(frame(name) + `.parentNode.classList[1]`) }
	b.pick("profiles", "flame=difference")
	assert.Equal(t, []any{"change3", "change2", "change0"}, []any{shade("Prepare"), shade("structEncoder"), shade("send")})
	assert.Equal(t, "encoding/json.structEncoder.encode1\t510µs\t240µs\t+270µs", b.text("#profiles tbody tr:first-child"))

	b.click(visible("button[value='single/std']") + "[0]")
	assert.Equal(t, []any{"change-3", "change0"}, []any{shade("all"), shade("structEncoder")}, "its encoding is the same")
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
	const folded = "#costs .fold table"
	require.Contains(t, b.text("#costs summary"), "What gate costs")
	require.Empty(t, b.text(folded))

	b.call("Emulation.setEmulatedMedia", object{"media": "print"}, nil)
	defer b.call("Emulation.setEmulatedMedia", object{"media": ""}, nil)
	b.resize(688) // A4, within the margins
	assert.Contains(t, b.text(folded), "1MB")
	assert.EqualValues(t, b.eval(`document.querySelectorAll(".fold table").length`), len(b.each(".fold table", "1")), "every fold")
	assert.NotContains(t, b.each("table", "e.getBoundingClientRect().right <= innerWidth"), false)
	assert.Len(t, b.each(".verdict h3", "1"), 3, "the answer for every transport")
	assert.Equal(t, "file on encode under std", b.text("#sizes summary"), "in place of the pickers")
}

const fitsWidth = `document.documentElement.scrollWidth <= innerWidth`

func testPhone(t *testing.T, b *browser) {
	b.resize(360)
	b.eval(`document.querySelectorAll(".fold").forEach(e => e.open = true)`)
	assert.Equal(t, true, b.eval(fitsWidth))
	require.Contains(t, b.each(".scroll", "(e.scrollLeft = 1e4, e.scrollLeft > 0)"), true, "some table is too wide")
	assert.NotContains(t, b.each("tr", `{
		const [label, last] = [e.firstChild, e.lastChild].map(cell => cell.getBoundingClientRect());
		return label.left >= 0 && label.right <= Math.max(last.left + 1, innerWidth / 2) && last.right <= innerWidth;
	}`), false, "a row keeps its label in view, and has room for figures")
	assert.Contains(t, b.text("#costs tbody th"), "|wrap list 1MB|", "all its labels")
}

func testHostilePage(t *testing.T, b *browser) {
	run := hostileRun(hostile)
	b.open(pageFile(t, run), 360)
	assert.Equal(t, true, b.eval(fitsWidth))
	b.pick("sizes", "path=stdio", "baseline=typed")
	assert.Contains(t, b.text("#sizes .below"), "<b id=planted>", "in what was packed")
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
	assert.Contains(t, b.text("#sizes summary"), "file on encode under std|list on encode")
	b.click(visible("#sizes summary") + "[0]")
	assert.Equal(t, []any{"Time a reply", "Time relative to gate"}, b.each("#sizes .chart", "e.ariaLabel"))
}
