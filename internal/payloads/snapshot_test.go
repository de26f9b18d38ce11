package payloads

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"reflect"
	"testing"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

func snapshotOf(t *testing.T, shape Shape, size matrix.Size) ([]Payload, []byte) {
	t.Helper()
	set, err := shape.Set(size, 1)
	if err != nil {
		t.Fatal(err)
	}
	set = set[:min(len(set), 3)]
	snapshot, err := Snapshot(set)
	if err != nil {
		t.Fatal(err)
	}
	return set, snapshot
}

// withoutChannel makes the failing shapes comparable, since no two channels are equal.
func withoutChannel(v any) any {
	if pair, ok := v.([]any); ok {
		for i := range pair {
			if c, ok := pair[i].(chan int); ok && c != nil {
				pair[i] = "a channel"
			}
		}
	}
	return v
}

func TestRestoredValuesAreTheDecodedOnes(t *testing.T) {
	for _, shape := range Shapes {
		for _, size := range []matrix.Size{matrix.MinSize, 100 * matrix.KB} {
			set, snapshot := snapshotOf(t, shape, size)
			restored := 0
			err := Restore(bytes.NewReader(snapshot), func(got any, length int) error {
				want, err := set[restored].Value()
				if !reflect.DeepEqual(withoutChannel(got), withoutChannel(want)) || length != int(size) {
					t.Errorf("%s at %s: value %d differs, or its size of %d does", shape.Name, size, restored, length)
				}
				restored++
				return err
			})
			if err != nil || restored != len(set) {
				t.Errorf("%s at %s: restored %d of %d: %v", shape.Name, size, restored, len(set), err)
			}
		}
	}
}

func TestSnapshotThatIsCutShortIsRefused(t *testing.T) {
	shape, _ := Find(Shapes, matrix.List)
	_, snapshot := snapshotOf(t, shape, 100*matrix.KB)
	for length := len(snapshot) - 1; length >= 0; length -= 4999 {
		if Restore(bytes.NewReader(snapshot[:length]), func(any, int) error { return nil }) == nil {
			t.Errorf("the first %d bytes of %d were taken for the whole", length, len(snapshot))
		}
	}
}

// A subject from another build is given snapshots only if its format is this one.
func TestSnapshotFormatFollowsTheLayout(t *testing.T) {
	sum := crc32.NewIEEE()
	for _, shape := range Shapes {
		_, snapshot := snapshotOf(t, shape, 100*matrix.KB)
		sum.Write(snapshot)
	}
	if want := fmt.Sprintf("%x", sum.Sum(nil)); SnapshotFormat != want {
		t.Errorf("snapshots have changed; set SnapshotFormat to %q", want)
	}
}
