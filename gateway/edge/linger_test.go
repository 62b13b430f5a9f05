package edge

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

func lingeringPair(t *testing.T, grace time.Duration) (server, client net.Conn) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if client, err = net.Dial("tcp", l.Addr().String()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	if server, err = (Pace{Grace: grace}).Linger(l).Accept(); err != nil {
		t.Fatal(err)
	}
	_ = client.SetDeadline(time.Now().Add(time.Minute))
	return server, client
}

func TestAClosedConnectionTakesTheRestOfARequestAndHandsNoneOfItOn(t *testing.T) {
	server, client := lingeringPair(t, time.Hour)
	_ = server.SetReadDeadline(time.Now()) // as for a body that came too slowly
	_, _ = io.WriteString(server, "no")
	server.Close()
	if _, err := client.Write(make([]byte, 16<<20)); err != nil {
		t.Error(err)
	}
	if answer, err := io.ReadAll(client); string(answer) != "no" || err != nil {
		t.Errorf("the client read %q: %v", answer, err)
	}
	if n, err := server.Read(make([]byte, 1)); !errors.Is(err, net.ErrClosed) {
		t.Errorf("the server read %d bytes: %v", n, err)
	}
}

func TestAClientThatNeverStopsSendingIsCutOff(t *testing.T) {
	server, client := lingeringPair(t, 50*time.Millisecond)
	server.Close()
	var err error
	for err == nil {
		_, err = client.Write(make([]byte, 1024))
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error(err)
	}
}

func TestClosingEndsAReadAtOnce(t *testing.T) {
	server, _ := lingeringPair(t, time.Hour)
	time.AfterFunc(20*time.Millisecond, func() { server.Close() })
	if _, err := server.Read(make([]byte, 1)); !errors.Is(err, net.ErrClosed) {
		t.Error(err)
	}
}
