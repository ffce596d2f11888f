// A library whose goroutines have small stacks, and are preempted by SIGURG.
package main

import "C"

import "runtime"

//export Work
func Work() int64 {
	sums := make(chan int64)
	for task := 0; task < 8; task++ {
		go func() {
			var sum int64
			for i := int64(0); i < 30000000; i++ {
				sum += i % 7
			}
			sums <- sum
		}()
	}
	var total int64
	for task := 0; task < 8; task++ {
		runtime.GC()
		total += <-sums
	}
	return total
}

func main() {}
