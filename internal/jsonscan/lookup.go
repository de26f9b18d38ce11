package jsonscan

import "slices"

// Lookup returns the value of an object's first member of the name given, or
// nil. It reads no further than that, so what follows may not be valid.
func Lookup(object []byte, name string) []byte {
	_, start := seek(object, name)
	if start < 0 {
		return nil
	}
	end := skipValue(object, start, 1, nil)
	if end < 0 {
		return nil
	}
	return object[start:end:end]
}

// First returns whichever of names comes first among an object's members, or
// "". It reads neither that member's value nor what follows.
func First(object []byte, names ...string) string {
	name, _ := seek(object, names...)
	return name
}

// seek returns the first member with one of names, and the offset of its value or -1.
func seek(data []byte, names ...string) (string, int) {
	i := skipSpace(data, 0)
	for separator := byte('{'); at(data, i) == separator; separator = ',' {
		start := skipSpace(data, i+1)
		if at(data, start) != '"' {
			break
		}
		end := skipString(data, start)
		if end < 0 {
			break
		}
		if i = skipSpace(data, end); at(data, i) != ':' {
			break
		}
		i = skipSpace(data, i+1)
		name := Unquote(data[start:end])
		if n := slices.IndexFunc(names, func(s string) bool { return s == string(name) }); n >= 0 {
			return names[n], i
		}
		if i = skipValue(data, i, 1, nil); i < 0 {
			break
		}
		i = skipSpace(data, i)
	}
	return "", -1
}
