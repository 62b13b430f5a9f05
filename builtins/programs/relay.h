// A program has no files of its own. It asks the shell for each thing, through the host.
// The package bash/relay describes the messages.
#include <stddef.h>
#include <stdint.h>

enum { BEGIN = 'b', OPEN = 'o', STAT = 's', READ = 'r', WRITE = 'w', CLOSE = 'c', ZONE = 'z' };

// A reply's data is on the heap, for the caller to free. A NUL follows it.
struct reply {
	uint8_t error;
	char *data;
	size_t size;
};

struct reply ask(char request, int fd, int64_t number, const void *data, size_t size);

// finish ends the call with the program's exit status.
_Noreturn void finish(int status);
