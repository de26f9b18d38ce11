package jsonscan

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func checkCompact(t *testing.T, data []byte) {
	want := bytes.NewBufferString("kept")
	valid := json.Compact(want, data) == nil
	if got, ok := AppendCompact([]byte("kept"), data); ok != valid || !bytes.Equal(got, want.Bytes()) {
		t.Fatalf("AppendCompact(%.200q) = %.200q, %v; want %.200q, %v", data, got, ok, want, valid)
	}
	both := append([]byte("kept"), data...)
	if got, _ := AppendCompact(both[:len("kept")], both[len("kept"):]); !bytes.Equal(got, want.Bytes()) {
		t.Fatalf("AppendCompact(%.200q) in place = %.200q; want %.200q", data, got, want)
	}
}

const spaced = " {\r\n\t\"a b\" : [ 1 , -2.5e+3 , true , null , { } , [ ] ] , \"c\" : { \"d\" : \" \\\" \" } }\n"

func TestAppendCompactAfterAnyOneEdit(t *testing.T) {
	for _, text := range []string{spaced, strings.Join(strings.Fields(spaced), "")} {
		for i := range len(text) + 1 {
			checkCompact(t, []byte(text[:i]))
			for _, c := range ` ,:"[]{}1e\` + "\x00\v" {
				checkCompact(t, []byte(text[:i]+string(c)+text[i:]))
				checkCompact(t, []byte(text[:i]+string(c)+text[min(i+1, len(text)):]))
			}
		}
	}
}

func TestAppendCompactAtEveryLengthOfName(t *testing.T) {
	for n := range 20 {
		for _, end := range append(stringEnds, `\""`, `é"`) {
			checkCompact(t, []byte(`{"`+strings.Repeat("x", n)+end+`:"a value to make it long"}`))
			checkCompact(t, []byte(`{"`+strings.Repeat("x", n)+end+`:0}`))
		}
	}
}

func TestAppendCompactAtTheDepthLimit(t *testing.T) {
	for _, n := range []int{MaxDepth, MaxDepth + 1} {
		checkCompact(t, []byte(strings.Repeat("[", n)+strings.Repeat("]", n)))
		checkCompact(t, []byte(strings.Repeat(`{"a":`, n)+"0"+strings.Repeat("}", n)))
	}
}

func FuzzAppendCompact(f *testing.F) {
	f.Add([]byte(spaced))
	f.Fuzz(checkCompact)
}
