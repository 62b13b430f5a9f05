package prepare

// path is the longest way from a function's start to the instruction being read, in bytes of
// code, that takes no branch back. Whatever runs between two points on the way is at most the
// difference of their lengths.
type path struct {
	length, unread int // The length held when so much of the function was unread.
	longest        int // of all that have ended
}

func (f *function) pathHere() int { return f.path.length + f.path.unread - len(f.in.rest) }

func (f *function) setPath(length int) {
	f.path = path{length, len(f.in.rest), max(f.path.longest, f.pathHere(), length)}
}

// endPath follows an instruction that control never passes. In a try the path goes on, since
// it must also reach the handlers from every call before.
func (f *function) endPath() {
	if open := f.labelled(0); !open.tried {
		f.setPath(open.start)
	}
}
