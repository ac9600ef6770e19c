// A concurrent echo server and its clients, with garbage collection, a deadline and a child process.
package main

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"time"
)

const clients, rounds = 4, 10

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func require(condition bool, what string) {
	if !condition {
		panic(what)
	}
	fmt.Println(what)
}

// The replay must repeat both the random bytes and the order of the map.
func message() string {
	noise := make([]byte, 4)
	must(rand.Read(noise))
	text := fmt.Sprintf("%x", noise)
	for key := range map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true} {
		text += fmt.Sprint(" ", key)
	}
	return text + "\n"
}

func converse(address string, echoed chan<- int) {
	connection := must(net.Dial("tcp", address))
	defer connection.Close()
	replies := bufio.NewReader(connection)
	count := 0
	for round := 0; round < rounds; round++ {
		text := message()
		must(io.WriteString(connection, text))
		if must(replies.ReadString('\n')) == text {
			count++
		}
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
	echoed <- count
}

func main() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() {
		for {
			connection := must(listener.Accept())
			go io.Copy(connection, connection)
		}
	}()
	echoed := make(chan int)
	for i := 0; i < clients; i++ {
		go converse(listener.Addr().String(), echoed)
	}
	for i := 0; i < clients; i++ {
		require(<-echoed == rounds, "every message came back")
	}

	silent := must(net.Dial("tcp", listener.Addr().String()))
	silent.SetReadDeadline(time.Now().Add(5 * time.Millisecond))
	_, err := silent.Read(make([]byte, 1))
	require(errors.Is(err, os.ErrDeadlineExceeded), "the deadline ended a read")
	require(string(must(exec.Command("echo", "child").Output())) == "child\n", "the child ran")
	fmt.Println("done")
}
