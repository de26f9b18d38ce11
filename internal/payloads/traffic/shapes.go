package traffic

import (
	"cmp"
	"io"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/render"
)

var shapeDescriptions = map[matrix.Shape]string{
	matrix.File:       "source text, about 9% escapes",
	matrix.Terminal:   "colour codes and non-ASCII text",
	matrix.List:       "many structs, some with _meta",
	matrix.Raw:        "untyped maps and slices",
	matrix.Blob:       "base64",
	matrix.Preencoded: "raw JSON, as a proxy returns",
	matrix.Error:      "an error with large data",
	matrix.FailEarly:  "unencodable at the first byte",
	matrix.FailLate:   "unencodable at the last byte",
	matrix.Stamped:    "a list with the _meta stamp on",
	matrix.Sealed:     "a list that typed seals once",
}

// WriteShapes lists the generated shapes, which a run times in the absence of
// traffic, as "text", "markdown" or "json".
func WriteShapes(w io.Writer, format string) error {
	type entry struct {
		Shape       matrix.Shape `json:"shape"`
		Method      string       `json:"method"` // empty if untyped
		Description string       `json:"description"`
	}
	var entries []entry
	t := table{
		words: 3,
		rows:  [][]string{{"shape", "result of", "holds"}},
		note:  `Each comes in any size from ` + matrix.MinSize.String() + ` to ` + matrix.MaxSize.String() + `. Name a log to see what it holds instead.`,
	}
	for _, shape := range matrix.Shapes {
		p, err := payloads.Generate(shape, matrix.KB, 0)
		if err != nil {
			return err
		}
		entries = append(entries, entry{shape, p.Method, shapeDescriptions[shape]})
		t.rows = append(t.rows, []string{string(shape), cmp.Or(p.Method, "(untyped)"), shapeDescriptions[shape]})
	}
	if format == "json" {
		return render.JSON(w, map[string]any{"shapes": entries})
	}
	return t.write(w, format)
}
