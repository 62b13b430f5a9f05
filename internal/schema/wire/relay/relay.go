// Package relay has the messages by which the shell's guest runs a program of another
// built-in guest. They pass through deerflow_relay, and the host only carries them.
//
// A program in C has no grant. It asks the shell for each thing that it needs, so it has the
// shell's streams and view of the files. Python has the shell's grant, and asks only for streams
// and devices. Neither can reach anything that the shell can't.
//
// Every message starts with a [Head]. A reply to a request is a WASI error number, then data.
package relay

import "encoding/binary"

// The shell's messages to the host. Their Number is the shell's own for one run of a program.
// The answer to Start, Reply and Poll is the program's next request, or is empty if it is busy.
const (
	Start = 'S' // in the guest that follows: Programs or Python
	Reply = 'R' // to the last request
	Poll  = 'P' // which may wait for FD milliseconds
	Stop  = 'K' // ends the run if it has not ended, and forgets it
)

// The guests that have programs.
const (
	Programs = "programs"
	Python   = "python"
)

// A program's requests to the shell. Paths are from the root, with no slash before them.
const (
	Begin  = 'b' // gives the folder, the count of arguments, those, and the environment, each before a NUL
	Open   = 'o' // a path, for reading, as FD
	Stat   = 's' // of a path, or with none of FD; gives a WASI file type, then the size
	Read   = 'r' // from FD, at the offset Number if it is a file
	Write  = 'w' // to FD
	Close  = 'c'
	Unread = 'u' // gives data back to standard input
	Zone   = 'z' // at the time Number; gives the offset in seconds, then the name
)

// The host gives one of these in place of a request when the program has ended.
const (
	Exited = 'x' // with the status Number
	Failed = 'f' // with the status Number, for the reason that follows
)

// Chunk is the most data that is read or written at once.
const Chunk = 64 << 10

// A program that has the conversation's files for itself must see /tmp as the shell does.
const (
	// Tmp is the folder of /mnt/user-data that is /tmp.
	Tmp = ".tmp"
	// ModesFile is in it, and is left out of listings.
	ModesFile = ".deerflow-modes"
)

// Head takes ten bytes. Like every number here, Number is eight of them, the lowest first.
type Head struct {
	Kind, FD byte
	Number   int64
}

// With gives a whole message.
func (h Head) With(data []byte) []byte {
	return append(binary.LittleEndian.AppendUint64([]byte{h.Kind, h.FD}, uint64(h.Number)), data...)
}

// Cut is the reverse of With. A message that is too short has the zero Head.
func Cut(message []byte) (h Head, data []byte) {
	const size = 10
	if len(message) < size {
		return Head{}, nil
	}
	return Head{message[0], message[1], int64(binary.LittleEndian.Uint64(message[2:]))}, message[size:]
}
