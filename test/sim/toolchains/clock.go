// Prints what the "clocks" step of guests/steps.c prints, before and after a sleep of ten seconds.
package main

import (
	"fmt"
	"time"
)

func main() {
	start := time.Now()
	report := func() {
		fmt.Println("calendar", time.Now().UnixMilli())
		fmt.Println("monotonic", time.Since(start).Milliseconds())
	}
	report()
	time.Sleep(10 * time.Second)
	report()
}
