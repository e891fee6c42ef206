// Package pointer reads values that may be absent.
package pointer

// OrEmpty returns a pointer to the zero value in place of nil.
func OrEmpty[T any](value *T) *T {
	if value == nil {
		return new(T)
	}
	return value
}
