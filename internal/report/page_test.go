package report

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/render"
)

func TestPageInChromium(t *testing.T) {
	b := startBrowser(t)
	dir, _ := saved(t, sampleRun())
	file := filepath.Join(dir, HTMLFile)
	visible := func(selector, property string) any {
		return b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.%s).join("|")`, selector, property))
	}
	const panel, charts = `querySelector("summary").textContent`, `getAttribute("aria-label")`

	page := b.open(file, 1280)
	assert.Equal(t, true, b.eval(`[...document.querySelectorAll(".choice")].every(e => e.getBoundingClientRect().bottom < innerHeight)`),
		"the answers are on the first screen")

	// The picker.
	pick := func(axis, value string) {
		b.eval(fmt.Sprintf(`{
			const select = document.forms.picker.elements[%q];
			select.value = %q;
			select.dispatchEvent(new Event("change", {bubbles: true}));
		}`, axis, value))
	}
	assert.Equal(t, "file on encode, under std", visible(".panel", panel))
	assert.Equal(t, "Time a reply|Time relative to gate", visible(".panel .chart", charts))
	pick("shape", "list")
	pick("codec", "std")
	pick("baseline", "typed")
	assert.Equal(t, "list on encode, under std", visible(".panel", panel))
	assert.Equal(t, "Time a reply|Time relative to typed", visible(".panel .chart", charts))
	pick("path", "stdio")
	assert.Equal(t, "file on stdio, under std", visible(".panel", panel), "list was not timed on stdio")

	// A flame graph.
	frame := func(name string) string {
		return fmt.Sprintf(`[...document.querySelectorAll(".frame")].find(e => e.textContent.includes(%q)).querySelector("rect")`, name)
	}
	share := func(name string) any {
		return b.eval(frame(name) + `.getBoundingClientRect().width / document.querySelector(".flame").clientWidth`)
	}
	assert.InDelta(t, 0.45, share("Prepare"), 0.01)
	b.click(frame("Prepare"))
	assert.InDeltaSlice(t, []float64{1, 0.6, 0}, []any{share("Prepare"), share("structEncoder"), share("gcBgMarkWorker")}, 0.01)
	assert.Contains(t, visible("figcaption", "textContent"), "Prepare: 45.0%, check")
	b.click(frame("all"))
	assert.InDelta(t, 0.1, share("gcBgMarkWorker"), 0.01)
	assert.Empty(t, b.complaints(page))

	const fits = `document.documentElement.scrollWidth <= innerWidth`
	b.open(file, 360)
	assert.Equal(t, true, b.eval(fits), "a phone need not scroll sideways")

	hostileDir, _ := saved(t, hostileRun(hostile))
	page = b.open(filepath.Join(hostileDir, HTMLFile), 360)
	assert.Equal(t, "0 1", b.eval(`document.querySelectorAll("#planted").length + " " + document.scripts.length`))
	assert.Contains(t, visible(".warning", "textContent"), "<b id=planted>")
	assert.Equal(t, render.Command(hostileRun(hostile).Command...), visible("#command", "textContent"))
	assert.Equal(t, true, b.eval(fits))
	assert.Empty(t, b.complaints(page))

	// Silence means something only if a fault would be heard.
	faulty := filepath.Join(dir, "faulty.html")
	require.NoError(t, os.WriteFile(faulty, []byte(`<img src="missing.png"><script>missing()</script>`), 0o666))
	complaints := fmt.Sprint(b.complaints(b.open(faulty, 360)))
	assert.Contains(t, complaints, "request for file:")
	assert.Contains(t, complaints, "Runtime.exceptionThrown")

	b.call("Emulation.setScriptExecutionDisabled", object{"value": true}, nil)
	b.open(file, 1280)
	assert.Empty(t, visible("#picker", "id"))
	assert.Contains(t, visible(".panel", panel), "file on encode, under std|file on encode, under sonic|list on encode")
	assert.Equal(t, "Time a reply|Time relative to gate", visible(".panel .chart", charts))
}
