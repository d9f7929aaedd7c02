// Package stack spares a goroutine the repeated copying of its stack.
package stack

// Reserve grows the caller's stack to 32 KiB at once. Go starts a goroutine with a few
// KiB, and doubles that by rewriting every frame, which is cheap only while there are few.
func Reserve() { frame(false) }

// frame takes room that it never touches, since use is false.
//
//go:noinline
func frame(use bool) {
	if use {
		var room [20 << 10]byte
		keep(room[:])
	}
}

//go:noinline
func keep([]byte) {}
