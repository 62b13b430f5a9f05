package cli

import (
	"net"
	"testing"
)

func TestLocalhostIsHeldOnlyIfNobodyElseCanAnswerForIt(t *testing.T) {
	first, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	address := first.Addr().(*net.TCPAddr)
	second, held := holdLocalhost(address)
	if !held {
		t.Fatal("a free port was not held")
	}
	if second != nil { // The machine has ::1, and its port is now taken.
		defer second.Close()
		if _, held := holdLocalhost(address); held {
			t.Error("a port that another has was held")
		}
	}
	if _, held := holdLocalhost(&net.TCPAddr{IP: net.IPv4zero, Port: address.Port}); held {
		t.Error("a server on every address, as in a container, holds localhost")
	}
}
