// Package lists has the queries on slices that the standard library lacks. None
// changes its argument, and all keep its order.
package lists

// Map returns f of each element.
func Map[T, U any](all []T, f func(T) U) []U {
	out := make([]U, len(all))
	for i, v := range all {
		out[i] = f(v)
	}
	return out
}

// Filter returns the elements to keep, or nil if there are none.
func Filter[S ~[]T, T any](all S, keep func(T) bool) (kept S) {
	for _, v := range all {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

// Group divides all by key, in the order that the keys first appear.
func Group[S ~[]T, T any, K comparable](all S, key func(T) K) (groups []S) {
	index := map[K]int{}
	for _, v := range all {
		k := key(v)
		i, ok := index[k]
		if !ok {
			i, index[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], v)
	}
	return groups
}

// Unique returns the first element with each key, or nil if all is empty.
func Unique[S ~[]T, T any, K comparable](all S, key func(T) K) (firsts S) {
	for _, group := range Group(all, key) {
		firsts = append(firsts, group[0])
	}
	return firsts
}

// Keys returns each key once, or nil if all is empty.
func Keys[T any, K comparable](all []T, key func(T) K) []K {
	return append([]K(nil), Map(Unique(all, key), key)...)
}
