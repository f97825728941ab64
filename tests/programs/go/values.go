package main

import (
	"errors"
	"runtime"
	"strconv"
)

type Order struct {
	id    int
	items []string
	card  *Card
}

type Wide [40]int
type Names []string

func (c *Card) String() string { return "card" }

type Everything struct {
	text, empty   string
	numbers, none []int
	bytes         []byte
	names         Names
	order         Order
	pair          [2]float64
	small, large  map[string]int
	growing       map[int]int
	wide          map[Wide]Wide
	set           map[int8]struct{}
	nothing       map[int]int
	boxed, direct any
	absent        any
	failure       error
	printer       interface{ String() string }
	queue         chan int
	callback      func(chan int)
}

//go:noinline
func inspect(all *Everything, label string) {
	copied := *all
	escaped := 41
	keep = &escaped
	fail(label)
	later := len(label)
	runtime.KeepAlive(copied)
	runtime.KeepAlive(later + escaped)
	runtime.KeepAlive(label)
}

var keep *int

func showValues() {
	all := &Everything{
		text: "harbour\x00é", numbers: []int{1, -2, 3}, bytes: []byte("raw"), names: Names{"a", "b"},
		order: Order{7, []string{"rope"}, &Card{4, 500}}, pair: [2]float64{0.5, -2},
		small: map[string]int{"one": 1, "two": 2}, large: map[string]int{}, growing: map[int]int{},
		wide: map[Wide]Wide{{1}: {2}}, set: map[int8]struct{}{3: {}},
		boxed: Card{5, 6}, direct: &Card{7, 8}, failure: errors.New("out of rope"),
		printer: &Card{9, 10}, queue: make(chan int, 3), callback: listen,
	}
	for i := 0; i < 2000; i++ {
		all.large[strconv.Itoa(i)] = i
	}
	for i := 0; i < 2000; i += 2 {
		delete(all.large, strconv.Itoa(i))
	}
	// One more than 16 buckets hold, so that a bucketed map is caught while it grows.
	for i := 0; i < 105; i++ {
		all.growing[i] = -i
	}
	all.queue <- 1
	all.queue <- 2
	<-all.queue
	all.queue <- 3
	all.queue <- 4
	inspect(all, "values")
}
