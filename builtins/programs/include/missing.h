// WASI lacks these calls. The programs do without them, as they do where the calls fail.
#pragma once

#define realpath(path, resolved) ((char *)0)
#define dup2(from, to) (-1)
#define pipe(ends) (-1)
#define mktemp(name) ((char *)0)
#define tzset() ((void)0)

// The C library gives a socket the number of a pipe, and a switch can't have both.
#include <sys/stat.h>
#undef S_IFIFO
#define S_IFIFO 0x1000

// Only UTC is known by name.
#define tzname ((char *[]){"UTC", "UTC"})
