package chart

import (
	"html"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/record"
)

// What a flame graph leaves out, to stay small whatever the profile.
const (
	thinnestFrame = 0.004 // of all samples
	deepestFrame  = 48
	mostFrames    = 300
)

const frameHeight = 18

// A placed frame has its left edge at a share of all samples.
type placed struct {
	*record.Frame
	stage string
	left  float64
	depth int
}

// A Look gives a frame of some stage its class from CSS, and a note for its tooltip.
type Look func(f *record.Frame, stage string) (class, note string)

// ByStage is the look that [StageKey] explains.
func ByStage(_ *record.Frame, stage string) (class, note string) { return "stage-" + stage, stage }

// Flame draws a flame graph with its root, which must have samples, at the top.
// A frame's tooltip is its function's name and then a line of figures.
func Flame(title string, root *record.Frame, look Look) Drawing {
	var frames []placed
	for thinnest := thinnestFrame; frames == nil || len(frames) > mostFrames && thinnest < 1; thinnest *= 1.5 {
		frames = place(nil, placed{Frame: root, stage: "other"}, float64(root.Samples), thinnest)
	}

	var c canvas
	depth := 0
	for _, f := range frames {
		share := 100 * float64(f.Samples) / float64(root.Samples)
		class, note := look(f.Frame, f.stage)
		// An inner svg clips its text, at whatever width the page gives it.
		c.printf(`<svg class="frame %s" x="%.2f%%" y="%d" width="%.2f%%" height="%d">`, class, 100*f.left, f.depth*frameHeight, share, frameHeight)
		c.printf("<title>%s\n%.1f%%, %s</title>", html.EscapeString(clip(f.Name, 1200)), share, html.EscapeString(note))
		c.printf(`<rect width="100%%" height="100%%"/>`)
		c.text(4, 13, "", clip(withoutPath(f.Name), 500))
		c.printf("</svg>")
		depth = max(depth, f.depth)
	}
	return Drawing{title: title, width: 1160, height: float64((depth + 1) * frameHeight), fluid: true, body: c.String()}
}

// place appends f and its callees. A frame with no stage has its caller's.
func place(frames []placed, f placed, total, thinnest float64) []placed {
	if slices.Contains(record.Stages, f.Stage) {
		f.stage = f.Stage
	}
	frames = append(frames, f)
	left := f.left
	for _, child := range f.Callees() {
		share := float64(child.Samples) / total
		if share >= thinnest && f.depth+1 < deepestFrame {
			frames = place(frames, placed{child, f.stage, left, f.depth + 1}, total, thinnest)
		}
		left += share
	}
	return frames
}

// withoutPath cuts the folders from a function's package.
func withoutPath(name string) string {
	end := strings.IndexAny(name+"(", "([")
	return name[strings.LastIndexByte(name[:end], '/')+1:]
}

// StageKey draws the key to a flame graph's colours.
func StageKey() Drawing {
	var c canvas
	x := 0.0
	for _, stage := range record.Stages {
		c.printf(`<rect class="bar stage-%s" x="%g" y="2" width="12" height="12" rx="2"/>`, stage, px(x))
		c.text(x+17, 12, "", stage)
		x += 17 + textWidth(stage) + 14
	}
	return Drawing{title: "Stages", width: px(x), height: 16, body: c.String()}
}
