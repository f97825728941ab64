//go:build cgo

// Ways to die between Go and C.
package main

// int compress(int *out);
// int visit(int depth);
// void visit_in_thread(int depth);
// void check(int amount);
import "C"
import "sync"

//go:noinline
func archive() { sink = int(C.compress(nil)) }

//export visited
func visited(depth C.int) C.int {
	switch depth {
	case 0:
		sink = report([]int{1, 2, 3})
	case 10:
		new(sync.Mutex).Unlock()
	case 20:
		listen(make(chan int))
	case 30:
		archive()
	}
	return C.visit(depth-1) + 1
}

func init() {
	crashes["c_fault"] = archive
	crashes["c_assert"] = func() { C.check(0) }
	crashes["callback_panic"] = func() { C.visit(1) }
	crashes["callback_fatal"] = func() { C.visit(11) }
	crashes["callback_fault"] = func() { C.visit(31) }
	crashes["c_thread"] = func() { C.visit_in_thread(0) }
	background = func() { C.visit(21) }
}
