package jsonscan

// AppendCompact appends data to dst without the space between its tokens, and
// reports whether data is one JSON value. If not, [Check] tells why.
func AppendCompact(dst, data []byte) (_ []byte, ok bool) {
	c := compactor{data: data, out: dst}
	if i := c.value(c.next(0), 0); i < 0 || c.next(i) != len(data) {
		return dst, false
	}
	return append(c.out, data[c.copied:]...), true
}

// A compactor copies only when it meets space, so compact input is copied in
// one piece. Its methods return offsets as the skip functions do, except that
// a negative one says no more.
type compactor struct {
	data, out []byte
	copied    int // data before this is dealt with
}

// next returns the offset of the first token at or after i.
func (c *compactor) next(i int) int {
	if uint(i) < uint(len(c.data)) && c.data[i] <= ' ' {
		return c.dropSpace(i)
	}
	return i
}

func (c *compactor) dropSpace(i int) int {
	c.out = append(c.out, c.data[c.copied:i]...)
	c.copied = skipSpace(c.data, i)
	return c.copied
}

func (c *compactor) value(i, depth int) int {
	data, closer := c.data, byte(']')
	switch at(data, i) {
	case '{':
		closer = '}'
	case '[':
	default:
		return skipValue(data, i, depth, nil)
	}
	if depth++; depth > MaxDepth {
		return tooDeep
	}
	if i = c.next(i + 1); at(data, i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			if at(data, i) != '"' {
				return -1
			}
			if i = c.next(skipString(data, i)); at(data, i) != ':' {
				return -1
			}
			i = c.next(i + 1)
		}
		if at(data, i) == '"' {
			i = skipString(data, i)
		} else {
			i = c.value(i, depth)
		}
		switch i = c.next(i); at(data, i) {
		case ',':
			i = c.next(i + 1)
		case closer:
			return i + 1
		default:
			return -1
		}
	}
}
