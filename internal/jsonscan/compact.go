package jsonscan

import "math/bits"

// AppendCompact appends data to dst without the space between its tokens, and
// reports whether data is one JSON value. If not, [Check] tells why. To compact in
// place, data may start where dst ends.
func AppendCompact(dst, data []byte) (_ []byte, ok bool) {
	if skipCompact(data, 0, 0) == len(data) {
		return append(dst, data...), true
	}
	if Check(data) != nil {
		return dst, false
	}
	for i := skipSpace(data, 0); i < len(data); i = skipSpace(data, i) {
		start := i
		for at(data, i) > ' ' {
			if data[i] == '"' {
				i = skipString(data, i)
			} else {
				i++
			}
		}
		dst = append(dst, data[start:i]...)
	}
	return dst, true
}

// skipCompact is skipValue for JSON that has no space between its tokens, as
// most has. It is quicker for not looking, and does not say where a fault is.
func skipCompact(data []byte, i, depth int) int {
	opener := at(data, i)
	if opener != '{' && opener != '[' {
		return skipValue(data, i, depth, nil)
	}
	if depth++; depth > MaxDepth {
		return tooDeep
	}
	closer := opener + '}' - '{' // and likewise from [ to ]
	if i++; at(data, i) == closer {
		return i + 1
	}
	for ; ; i++ {
		if opener == '{' {
			if at(data, i) != '"' {
				return -1
			}
			// Most names end within two words, which is quicker to see than to make a call.
			end := -1
			if len(data)-i > 16 {
				name := (*[16]byte)(data[i+1:])
				if marks := special(name[:8]); marks != 0 {
					end = i + 1 + bits.TrailingZeros64(marks)/8
				} else {
					end = i + 9 + bits.TrailingZeros64(special(name[8:]))/8
				}
			}
			if at(data, end) == '"' {
				i = end + 1
			} else {
				i = skipString(data, i)
			}
			if at(data, i) != ':' {
				return -1
			}
			i++
		}
		if at(data, i) == '"' {
			i = skipString(data, i)
		} else {
			i = skipCompact(data, i, depth)
		}
		switch at(data, i) {
		case ',':
		case closer:
			return i + 1
		default:
			return -1
		}
	}
}
