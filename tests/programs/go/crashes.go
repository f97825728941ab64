// Dies in the way that its argument names, with other goroutines in known states.
package main

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

type Card struct{ number, limit int }
type Server struct{ card *Card }
type Code int

var registry sync.Mutex
var sink int
var background = func() {}

//go:noinline
func (s *Server) charge(customer string, cents int) int {
	return s.card.limit - cents + len(customer) // charge
}

func pick(rows []int, at int) int { return rows[at] } // pick

//go:noinline
func report(rows []int) int { return pick(rows, len(os.Args)+5) } // report

//go:noinline
func first[T any](items []T) T { return items[0] }

//go:noinline
func fail(value any) { panic(value) }

//go:noinline
func guard(again func(any) any) {
	defer func() { fail(again(recover())) }()
	sink = report([]int{1, 2, 3})
}

// runtime/debug would take seconds more to compile.
//
//go:linkname setMaxStack runtime/debug.setMaxStack
func setMaxStack(int) int

//go:noinline
func descend(depth int) int { return descend(depth+1) + 1 }

//go:noinline
func peek(address uintptr) int { return *(*int)(unsafe.Pointer(address)) }

//go:noinline
func listen(events chan int) { <-events }

//go:noinline
func register() { registry.Lock() }

//go:noinline
func spin() {
	for {
		sink++
	}
}

//go:noinline
func readForever() {
	var ends [2]int
	syscall.Pipe(ends[:])
	syscall.Read(ends[0], make([]byte, 1))
}

func park() {
	registry.Lock()
	for i := 0; i < 20; i++ {
		go listen(make(chan int)) // start listening
	}
	go register()
	go time.Sleep(time.Hour)
	go readForever()
	go background()
	go spin()
	time.Sleep(50 * time.Millisecond)
}

var crashes = map[string]func(){
	"nil":       func() { sink = (&Server{}).charge("harbour", 1250) },
	"index":     func() { sink = report([]int{1, 2, 3}) },
	"generic":   func() { sink = first([]int{}) },
	"error":     func() { fail(errors.New("no such tenant: " + os.Args[1])) },
	"number":    func() { fail(Code(-7)) },
	"struct":    func() { fail(Card{1, 2}) },
	"repanic":   func() { guard(func(old any) any { return old }) },
	"unrelated": func() { guard(func(any) any { return "cleanup failed" }) },
	"wild":      func() { sink = peek(0xdead0000) },
	"unlock":    func() { new(sync.Mutex).Unlock() },
	"overflow":  func() { setMaxStack(1 << 17); sink = descend(0) },
	"values":    showValues,
	"quit": func() {
		shell := []string{"sh", "-c", "kill -QUIT $PPID"}
		syscall.ForkExec("/bin/sh", shell, nil)
		time.Sleep(time.Hour)
	},
}

func main() {
	runtime.GOMAXPROCS(2)
	if os.Args[1] == "deadlock" {
		listen(nil)
	}
	park()
	crashes[os.Args[1]]()
}
