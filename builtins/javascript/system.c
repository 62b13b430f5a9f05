// Randomness, sleep and files, over WASI. A function on files gives a failure as WASI's number for it, negated.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wasi/api.h>

#include "engine.h"

// The generator is xoshiro256+. It is unseeded in the snapshot, so no two calls draw the same numbers.
static uint64_t state[4];
static bool seeded;

void forget_seed(void) { seeded = false; }

NATIVE(random_number) {
	if (!seeded && __wasi_random_get((uint8_t *)state, sizeof state))
		__builtin_trap();
	seeded = true;
	uint64_t drawn = state[0] + state[3], shifted = state[1] << 17;
	state[2] ^= state[0];
	state[3] ^= state[1];
	state[1] ^= state[2];
	state[0] ^= state[3];
	state[2] ^= shifted;
	state[3] = state[3] << 45 | state[3] >> 19;
	return JS_NewFloat64(ctx, (drawn >> 11) * 0x1p-53);
}

NATIVE(random_bytes) {
	size_t size;
	uint8_t *bytes = JS_GetUint8Array(ctx, &size, argv[0]);
	if (bytes && __wasi_random_get(bytes, size))
		__builtin_trap();
	return bytes ? JS_UNDEFINED : JS_EXCEPTION;
}

// number converts an argument. Anything but a number counts as 0, so that no script runs meanwhile.
static int64_t number(JSContext *ctx, JSValueConst value) {
	int64_t n = 0;
	return JS_IsNumber(value) && !JS_ToInt64(ctx, &n, value) ? n : 0;
}

NATIVE(sleep_for) {
	int64_t microseconds = number(ctx, argv[0]);
	nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
	return JS_UNDEFINED;
}

static JSValue outcome(JSContext *ctx, int64_t result) { return JS_NewInt64(ctx, result < 0 ? -errno : result); }

static JSValue describe(JSContext *ctx, const char *path) {
	struct stat s;
	if (stat(path, &s))
		return outcome(ctx, -1);
	double modified = s.st_mtim.tv_sec * 1e3 + s.st_mtim.tv_nsec / 1000000;
	return JS_NewArrayFrom(ctx, 3, (JSValue[]){JS_NewBool(ctx, S_ISDIR(s.st_mode)), JS_NewInt64(ctx, s.st_size), JS_NewFloat64(ctx, modified)});
}

static JSValue list(JSContext *ctx, const char *path) {
	DIR *folder = opendir(path);
	if (!folder)
		return outcome(ctx, -1);
	JSValue names = JS_NewArray(ctx);
	uint32_t count = 0;
	for (struct dirent *entry; errno = 0, (entry = readdir(folder));)
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			JS_SetPropertyUint32(ctx, names, count++, JS_NewString(ctx, entry->d_name));
	if (errno) {
		JS_FreeValue(ctx, names);
		names = outcome(ctx, -1);
	}
	closedir(folder);
	return names;
}

enum { OPEN, STAT, LIST, MKDIR, RMDIR, UNLINK, RENAME };

// The second argument of open is an index of these.
static const int modes[] = {O_RDONLY, O_WRONLY | O_CREAT | O_TRUNC, O_WRONLY | O_CREAT | O_APPEND, O_RDWR | O_CREAT};

static JSValue on_path(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int operation) {
	const char *path = JS_ToCString(ctx, argv[0]), *target;
	JSValue result = JS_EXCEPTION;
	if (!path)
		return result;
	switch (operation) {
	case OPEN: result = outcome(ctx, open(path, modes[(uint64_t)number(ctx, argv[1]) % COUNT(modes)], 0666)); break;
	case STAT: result = describe(ctx, path); break;
	case LIST: result = list(ctx, path); break;
	case MKDIR: result = outcome(ctx, mkdir(path, 0777)); break;
	case RMDIR: result = outcome(ctx, rmdir(path)); break;
	case UNLINK: result = outcome(ctx, unlink(path)); break;
	case RENAME:
		if ((target = JS_ToCString(ctx, argv[1]))) {
			result = outcome(ctx, rename(path, target));
			JS_FreeCString(ctx, target);
		}
	}
	JS_FreeCString(ctx, path);
	return result;
}

enum { READ, WRITE, SEEK, TRUNCATE, CLOSE };

static JSValue on_descriptor(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int operation) {
	int fd = number(ctx, argv[0]);
	switch (operation) {
	case SEEK: return outcome(ctx, lseek(fd, number(ctx, argv[1]), SEEK_SET));
	case TRUNCATE: return outcome(ctx, ftruncate(fd, number(ctx, argv[1])));
	case CLOSE: return outcome(ctx, close(fd));
	}
	size_t size;
	uint8_t *bytes = JS_GetUint8Array(ctx, &size, argv[1]);
	if (!bytes)
		return JS_EXCEPTION;
	return outcome(ctx, operation == READ ? read(fd, bytes, size) : write(fd, bytes, size));
}

// QuickJS pads the arguments to the count that is declared here.
static const JSCFunctionListEntry natives[] = {
	JS_CFUNC_DEF("random", 0, random_number),
	JS_CFUNC_DEF("randomBytes", 1, random_bytes),
	JS_CFUNC_DEF("sleep", 1, sleep_for),
	JS_CFUNC_MAGIC_DEF("open", 2, on_path, OPEN),
	JS_CFUNC_MAGIC_DEF("stat", 1, on_path, STAT),
	JS_CFUNC_MAGIC_DEF("list", 1, on_path, LIST),
	JS_CFUNC_MAGIC_DEF("mkdir", 1, on_path, MKDIR),
	JS_CFUNC_MAGIC_DEF("rmdir", 1, on_path, RMDIR),
	JS_CFUNC_MAGIC_DEF("unlink", 1, on_path, UNLINK),
	JS_CFUNC_MAGIC_DEF("rename", 2, on_path, RENAME),
	JS_CFUNC_MAGIC_DEF("read", 2, on_descriptor, READ),
	JS_CFUNC_MAGIC_DEF("write", 2, on_descriptor, WRITE),
	JS_CFUNC_MAGIC_DEF("seek", 2, on_descriptor, SEEK),
	JS_CFUNC_MAGIC_DEF("truncate", 2, on_descriptor, TRUNCATE),
	JS_CFUNC_MAGIC_DEF("close", 1, on_descriptor, CLOSE),
};

void add_system(JSContext *ctx, JSValueConst engine) {
	JS_SetPropertyFunctionList(ctx, engine, natives, COUNT(natives));
	JSValue global = JS_GetGlobalObject(ctx), math = JS_GetPropertyStr(ctx, global, "Math");
	JS_SetPropertyStr(ctx, math, "random", JS_GetPropertyStr(ctx, engine, "random"));
	JS_FreeValue(ctx, math);
	JS_FreeValue(ctx, global);
}
