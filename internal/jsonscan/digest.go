package jsonscan

import "hash/crc32"

// A Digest stands for a JSON text, up to the order of its objects' members. It is
// the same in every process. It guards against mistakes, and not against forgery.
// The zero Digest stands for no text.
type Digest struct {
	Bytes     uint64 `json:"bytes"`     // of the text as it was written
	Unordered uint64 `json:"unordered"` // slower to take, and blind to the order of members
}

// DigestOf returns the digest of data.
func DigestOf(data []byte) Digest { return Digest{checksum(0, data), unordered(data)} }

// Matches reports whether data is the text that d was taken of, with its members in any order.
func (d Digest) Matches(data []byte) bool {
	return d != Digest{} && (d.Bytes == checksum(0, data) || d.Unordered == unordered(data))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli) // processors have an instruction for it

// checksum extends a hash with some bytes.
func checksum(hash uint64, data []byte) uint64 {
	return mix(hash + uint64(len(data))<<32 + uint64(crc32.Checksum(data, castagnoli)) + 1)
}

func mix(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	return x ^ x>>29
}

// unordered hashes each member of an object by itself, and adds those hashes up.
// Every byte but an object's own commas goes into some hash, valid or not.
func unordered(data []byte) uint64 {
	type object struct {
		before  uint64 // the hash of the member that holds the object, up to its brace
		members uint64 // the sum so far
		arrays  int    // that were open around it
	}
	open := make([]object, 0, 16)
	var hash uint64 // of the current member, up to start
	start, arrays := 0, 0
	for i := 0; i < len(data); i++ {
		switch c := data[i]; c {
		case '"':
			i = max(i, skipString(data, i)-1)
		case '[':
			arrays++
		case ']':
			arrays--
		case '{':
			open = append(open, object{before: checksum(hash, data[start:i]), arrays: arrays})
			hash, start, arrays = 0, i+1, 0
		case ',', '}':
			if len(open) == 0 || arrays != 0 {
				continue
			}
			o := &open[len(open)-1]
			o.members += mix(checksum(hash, data[start:i]))
			if hash, start = 0, i+1; c == '}' {
				hash, arrays, open = mix(mix(o.before)+o.members), o.arrays, open[:len(open)-1]
			}
		}
	}
	return checksum(hash+uint64(len(open)), data[start:])
}
