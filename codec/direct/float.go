package direct

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"unsafe"
)

// appendFloat writes f as encoding/json does.
func appendFloat[F float32 | float64](b []byte, f F) ([]byte, error) {
	wide := float64(f)
	size, fractionBits := 64, 52
	if unsafe.Sizeof(f) == 4 {
		size, fractionBits = 32, 23
	}
	switch magnitude := F(math.Abs(wide)); {
	case magnitude >= 1e-6 && magnitude < F(int64(2)<<fractionBits):
		if whole := int64(f); F(whole) == f {
			return strconv.AppendInt(b, whole, 10), nil
		}
		// A power of two is nearer to the float below it than to the one above.
		if math.Float64bits(wide)<<12 != 0 {
			return appendFraction(b, wide, fractionBits), nil
		}
		fallthrough
	case magnitude >= 1e-6 && magnitude < 1e21 || f == 0:
		return strconv.AppendFloat(b, wide, 'f', -1, size), nil
	case float64(magnitude) <= math.MaxFloat64:
		b = strconv.AppendFloat(b, wide, 'e', -1, size)
		if n := len(b); string(b[n-3:n-1]) == "-0" { // e-07 becomes e-7
			b = append(b[:n-2], b[n-1])
		}
		return b, nil
	}
	return library.Append(b, f)
}

func appendFloats[F float32 | float64](b []byte, list []F) (_ []byte, err error) {
	if list == nil {
		return append(b, `null`...), nil
	}
	b = append(b, '[')
	for i, f := range list {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = appendFloat(b, f); err != nil {
			return b, err
		}
	}
	return append(b, ']'), nil
}

// Decimals are worked out in fixed point, with this many bits after the point.
const (
	point = 60
	one   = 1 << point
)

// A scale serves the floats that lie 2⁻ⁿ apart. Moved by places decimal places,
// they lie gap apart, which is at least 1 and less than 10.
type scale struct {
	places int
	gap    uint64
}

// scales has n as its index. It ends with the spacing of a float64 at 1e-6. Down
// to there a gap is exact in 64 bits, which spares the rounded powers of ten
// that a general method needs.
var scales = func() (t [73]scale) {
	s := scale{0, one}
	for n := range t {
		t[n] = s
		if s.gap /= 2; s.gap < one {
			s = scale{s.places + 1, s.gap * 10}
		}
	}
	return t
}()

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16}

// shortest returns the digits of the decimal that strconv would choose for the
// float that is n gaps from zero. Any decimal within half a gap reads back as it.
// At most one of those ends in a zero, and is then the shortest. Otherwise all
// are as long, and the nearest is taken, or the even one of two.
func shortest(n, gap uint64) uint64 {
	hi, lo := bits.Mul64(n, gap)
	digits, rest := hi<<(64-point)|lo>>point, lo%one
	nearest := digits + (rest+one/2-1+digits%2)>>point

	// The highest multiple of ten that is not beyond half a gap above.
	reach := rest + gap/2
	top := digits + reach>>point
	round := top / 10 * 10
	_, within := bits.Sub64((top-round)<<point|reach%one, gap, 0)
	return nearest + (round-nearest)*within // a branch would be a toss-up
}

// appendFraction writes a float of at least 1e-6 in size that is neither whole
// nor a power of two. Its significand had fractionBits bits after the first.
func appendFraction(b []byte, f float64, fractionBits int) []byte {
	raw := math.Float64bits(f)
	s := scales[1023+fractionBits-int(raw>>52&0x7FF)]
	digits := shortest((raw<<11|1<<63)>>(63-fractionBits), s.gap)

	b = slices.Grow(b, 48) // a sign, 16 digits, and the stores below
	b = append(b, '-')[:len(b)+int(raw>>63)]
	whole := uint64(int64(math.Abs(f)))
	if whole < 10 {
		b = append(b, '0'+byte(whole))
	} else {
		b = strconv.AppendUint(b, whole, 10)
	}

	// What follows the point is padded to at least 16 digits. If there are more,
	// all but the last 17 are zeros.
	short := min(s.places, 16)
	fraction := (digits - whole*powersOfTen[short]) * powersOfTen[16-short]
	first, nine := fraction/1e16, fraction/1e8
	high, low := spread(nine-first*1e8), spread(fraction-nine*1e8)

	const zeros = 0x3030303030303030
	out, lead := b[len(b):len(b)+24], s.places-short
	binary.LittleEndian.PutUint64(out, zeros)
	out[lead] = '0' + byte(first)
	out[0] = '.'
	binary.LittleEndian.PutUint64(out[lead+1:], high|zeros)
	binary.LittleEndian.PutUint64(out[lead+9:], low|zeros)

	unused := bits.LeadingZeros64(low) / 8
	if low == 0 {
		unused += bits.LeadingZeros64(high) / 8
	}
	return b[:len(b)+lead+17-unused]
}

// spread puts the eight decimal digits of n in a byte each, the first lowest.
// It divides all the lanes of a word at once, by multiplying and shifting.
func spread(n uint64) uint64 {
	myriads := n * 109951163 >> 40
	fours := myriads | (n-myriads*1e4)<<32
	hundreds := fours * 5243 >> 19 & 0x0000007F_0000007F
	pairs := hundreds | (fours-hundreds*100)<<16
	tens := pairs * 103 >> 10 & 0x000F_000F_000F_000F
	return tens | (pairs-tens*10)<<8
}
