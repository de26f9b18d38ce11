package persite

import "sync"

// sites collects the open parts of one result.
type sites struct {
	list  []any
	depth int // how many pointers, structs and slices (a map is two) lie above the deepest site

	// nests[i] holds slot at a depth of i+1. They are made once, so that a check
	// need not allocate them.
	nests [12]any
	slot  [1]any
}

var pool = sync.Pool{New: func() any {
	s := new(sites)
	s.nests[0] = s.slot[:]
	for i := 1; i < len(s.nests); i++ {
		s.nests[i] = []any{s.nests[i-1]}
	}
	return s
}}

func (s *sites) release() {
	clear(s.list)
	s.list, s.slot[0] = s.list[:0], nil
	pool.Put(s)
}

func (s *sites) meta(m map[string]any) {
	if len(m) > 0 {
		s.list = append(s.list, m)
	}
}

// A union is an interface, so its variant is not known, and is encoded whole.
func (s *sites) union(u any) {
	if u != nil {
		s.list = append(s.list, u)
	}
}

func unions[U any](s *sites, list []U) {
	for _, u := range list {
		s.union(u)
	}
}

// batch returns the sites as one value. It nests them as deep as they lie in the
// result, or one that is just too deep for the codec would pass by being taken out.
func (s *sites) batch() any {
	if len(s.list) == 1 {
		s.slot[0] = s.list[0]
		return s.nests[s.depth-1]
	}
	s.slot[0] = s.list
	return s.nests[s.depth-2]
}
