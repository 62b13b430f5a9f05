// These are the WASI functions that the C library would import, answered by the shell, so that
// a program sees the same streams, /tmp and <(…) as any other command. Files can only be read.
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wasi/api.h>

#include "relay.h"

#define WASI(name) int32_t __imported_wasi_snapshot_preview1_##name

enum { ROOT = 3, DESCRIPTORS = 64 };

static struct descriptor {
	int open, seekable;
	int64_t position;
	// ahead holds what was last read, which starts at the position from.
	struct reply ahead;
	int64_t from;
} descriptors[DESCRIPTORS] = {{1}, {1}, {1}, {1}};

static struct descriptor *find(int fd) { return fd >= 0 && fd < DESCRIPTORS && descriptors[fd].open ? &descriptors[fd] : NULL; }

static int32_t tell(char request, int fd, const void *data, size_t size) {
	struct reply reply = ask(request, fd, 0, data, size);
	free(reply.data);
	return reply.error;
}

// describe is of a path, or with none of an open file.
static int32_t describe(int fd, const char *path, __wasi_filestat_t *stat) {
	struct reply reply = ask(STAT, fd, 0, path, strlen(path));
	if (reply.error == 0) {
		*stat = (__wasi_filestat_t){.filetype = reply.data[0], .nlink = 1};
		memcpy(&stat->size, reply.data + 1, sizeof stat->size);
	}
	free(reply.data);
	return reply.error;
}

WASI(fd_prestat_get)(int fd, __wasi_prestat_t *prestat) {
	*prestat = (__wasi_prestat_t){.u.dir.pr_name_len = 1};
	return fd == ROOT ? 0 : __WASI_ERRNO_BADF;
}

WASI(fd_prestat_dir_name)(int fd, char *name, size_t size) {
	name[0] = '/';
	return 0;
}

// No descriptor is a terminal.
WASI(fd_fdstat_get)(int fd, __wasi_fdstat_t *stat) {
	*stat = (__wasi_fdstat_t){.fs_rights_base = ~0ULL, .fs_rights_inheriting = ~0ULL};
	return find(fd) ? 0 : __WASI_ERRNO_BADF;
}

WASI(fd_filestat_get)(int fd, __wasi_filestat_t *stat) { return describe(fd, "", stat); }

WASI(path_filestat_get)(int root, int flags, const char *path, size_t size, __wasi_filestat_t *stat) {
	return describe(ROOT, path, stat);
}

WASI(path_open)(int root, int lookup, const char *path, size_t size, int flags, int64_t rights, int64_t inherited, int fdflags, int *opened) {
	if (rights & __WASI_RIGHTS_FD_WRITE) {
		return __WASI_ERRNO_ROFS;
	}
	int fd = ROOT;
	while (find(fd)) {
		fd++;
	}
	int32_t error = fd == DESCRIPTORS ? __WASI_ERRNO_MFILE : tell(OPEN, fd, path, size);
	if (error == 0) {
		__wasi_filestat_t stat;
		int seekable = describe(fd, "", &stat) == 0 && stat.filetype == __WASI_FILETYPE_REGULAR_FILE;
		descriptors[*opened = fd] = (struct descriptor){1, seekable};
	}
	return error;
}

WASI(fd_close)(int fd) {
	struct descriptor *d = find(fd);
	if (!d) {
		return __WASI_ERRNO_BADF;
	}
	free(d->ahead.data);
	*d = (struct descriptor){0};
	return fd > ROOT ? tell(CLOSE, fd, NULL, 0) : 0;
}

// A read of a stream returns as soon as it has anything, and one of a file only when it is full.
WASI(fd_read)(int fd, const __wasi_iovec_t *vectors, size_t count, size_t *total) {
	struct descriptor *d = find(fd);
	if (!d) {
		return __WASI_ERRNO_BADF;
	}
	*total = 0;
	for (size_t i = 0; i < count; i++) {
		for (size_t done = 0; done < vectors[i].buf_len;) {
			if (d->position < d->from || d->position >= d->from + d->ahead.size) {
				if (*total > 0 && !d->seekable) {
					return 0;
				}
				free(d->ahead.data);
				d->ahead = ask(READ, fd, d->from = d->position, NULL, 0);
				if (d->ahead.size == 0) {
					return d->ahead.error;
				}
			}
			size_t skipped = d->position - d->from, n = d->ahead.size - skipped;
			if (n > vectors[i].buf_len - done) {
				n = vectors[i].buf_len - done;
			}
			memcpy(vectors[i].buf + done, d->ahead.data + skipped, n);
			done += n, *total += n, d->position += n;
		}
	}
	return 0;
}

WASI(fd_seek)(int fd, int64_t offset, int whence, int64_t *position) {
	struct descriptor *d = find(fd);
	__wasi_filestat_t stat;
	if (!d || !d->seekable || describe(fd, "", &stat) != 0) {
		return __WASI_ERRNO_SPIPE;
	}
	offset += whence == __WASI_WHENCE_CUR ? d->position : whence == __WASI_WHENCE_END ? (int64_t)stat.size : 0;
	if (offset < 0) {
		return __WASI_ERRNO_INVAL;
	}
	*position = d->position = offset;
	return 0;
}

WASI(fd_tell)(int fd, int64_t *position) { return __imported_wasi_snapshot_preview1_fd_seek(fd, 0, __WASI_WHENCE_CUR, position); }

WASI(fd_pread)(int fd, const __wasi_iovec_t *vectors, size_t count, int64_t offset, size_t *total) {
	struct descriptor *d = find(fd);
	if (!d || !d->seekable) {
		return __WASI_ERRNO_SPIPE;
	}
	int64_t position = d->position;
	d->position = offset;
	int32_t error = __imported_wasi_snapshot_preview1_fd_read(fd, vectors, count, total);
	d->position = position;
	return error;
}

// A write may be short, so that no message is large.
WASI(fd_write)(int fd, const __wasi_ciovec_t *vectors, size_t count, size_t *total) {
	const size_t most = 64 << 10;
	for (size_t i = *total = 0; i < count; i++) {
		if (vectors[i].buf_len > 0) {
			*total = vectors[i].buf_len < most ? vectors[i].buf_len : most;
			return tell(WRITE, fd, vectors[i].buf, *total);
		}
	}
	return 0;
}

_Noreturn void __imported_wasi_snapshot_preview1_proc_exit(int status) { finish(status); }

// The C library knows only UTC, and the shell knows the zone that TZ names.
static char zone_name[16] = "UTC";

struct tm *local_time(const time_t *when, struct tm *local) {
	struct reply zone = ask(ZONE, 0, *when, NULL, 0);
	int64_t offset;
	memcpy(&offset, zone.data, sizeof offset);
	strlcpy(zone_name, zone.data + sizeof offset, sizeof zone_name);
	free(zone.data);
	time_t shifted = *when + offset;
	return gmtime_r(&shifted, local);
}

const char *__wrap___tm_to_tzname(const struct tm *time) { return zone_name; }

char *__real_strptime(const char *text, const char *format, struct tm *parsed);

// The strptime that comes with jq gets the day of the week wrong in some years.
char *__wrap_strptime(const char *text, const char *format, struct tm *parsed) {
	char *rest = __real_strptime(text, format, parsed);
	struct tm day = {.tm_year = parsed->tm_year, .tm_mon = parsed->tm_mon, .tm_mday = parsed->tm_mday};
	if (rest && day.tm_mday > 0) {
		timegm(&day);
		parsed->tm_wday = day.tm_wday;
		parsed->tm_yday = day.tm_yday;
	}
	return rest;
}
