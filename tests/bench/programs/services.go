// Panics with 10,000 goroutines parked, or in the middle of serving HTTP to its own clients.
package main

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

var ledger sync.Mutex

//go:noinline
func wait(kind int, events chan int) {
	switch kind {
	case 0:
		<-events
	case 1:
		ledger.Lock()
	case 2:
		time.Sleep(time.Hour)
	default:
		select {
		case <-events:
		case <-time.After(time.Hour):
		}
	}
}

func park() {
	ledger.Lock()
	for i := 0; i < 10000; i++ {
		go wait(i%4, make(chan int))
	}
	time.Sleep(time.Second)
}

func serve() {
	const clients, requests = 200, 20000
	var served atomic.Int64
	enough := make(chan bool)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		os.Exit(1)
	}
	go http.Serve(listener, http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		ledger.Lock()
		json.NewEncoder(out).Encode(in.Header)
		ledger.Unlock()
		time.Sleep(time.Millisecond)
		if served.Add(1) == requests {
			close(enough)
		}
	}))
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	for i := 0; i < clients; i++ {
		go func() {
			for {
				if reply, err := client.Get("http://" + listener.Addr().String()); err == nil {
					io.Copy(io.Discard, reply.Body)
					reply.Body.Close()
				}
			}
		}()
	}
	<-enough
}

func main() {
	map[string]func(){"parked": park, "http": serve}[os.Args[1]]()
	panic("the ledger does not balance")
}
