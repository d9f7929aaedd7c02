package stack

import (
	"testing"
	"unsafe"
)

func TestCallsAfterReserveDoNotMoveTheStack(t *testing.T) {
	moves := func(prepare func()) bool {
		moved := make(chan bool)
		go func() {
			var local byte
			prepare()
			before := uintptr(unsafe.Pointer(&local))
			descend(16)
			moved <- uintptr(unsafe.Pointer(&local)) != before
		}()
		return <-moved
	}
	if without, with := moves(func() {}), moves(Reserve); !without || with {
		t.Errorf("the stack moved: %v without Reserve, %v with it", without, with)
	}
}

//go:noinline
func descend(kib int) {
	var room [1 << 10]byte
	keep(room[:])
	if kib > 1 {
		descend(kib - 1)
	}
}
