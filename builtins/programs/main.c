// Programs is the guest that has the shell's commands which are other people's C
// programs: jq and file. One call is one run of one of them.
#include <magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "relay.h"

#define IMPORT(module, name) __attribute__((import_module(module), import_name(name)))
IMPORT("extism:host/env", "alloc") uint64_t extism_alloc(uint64_t size);
IMPORT("extism:host/env", "free") void extism_free(uint64_t block);
IMPORT("extism:host/env", "length") uint64_t extism_length(uint64_t block);
IMPORT("extism:host/env", "output_set") void output_set(uint64_t block, uint64_t size);
IMPORT("extism:host/user", "deerflow_load_bytes") void load_bytes(uint64_t offset, void *to, size_t size);
IMPORT("extism:host/user", "deerflow_store_bytes") void store_bytes(uint64_t offset, const void *from, size_t size);
IMPORT("extism:host/user", "deerflow_relay") uint64_t relay(uint64_t message);
IMPORT("wasi_snapshot_preview1", "proc_exit") _Noreturn void end_call(int status);

static void output(const char *text) {
	uint64_t block = extism_alloc(strlen(text));
	store_bytes(block, text, strlen(text));
	output_set(block, strlen(text));
}

struct reply ask(char request, int fd, int64_t number, const void *data, size_t size) {
	char head[2 + sizeof number] = {request, (char)fd};
	memcpy(head + 2, &number, sizeof number);
	uint64_t block = extism_alloc(sizeof head + size);
	store_bytes(block, head, sizeof head);
	if (size > 0) {
		store_bytes(block + sizeof head, data, size);
	}
	block = relay(block);
	uint8_t statuses[2]; // the host's, then the shell's
	load_bytes(block, statuses, sizeof statuses);
	struct reply reply = {statuses[1], NULL, extism_length(block) - sizeof statuses};
	if (statuses[0] != 0 || (reply.data = calloc(reply.size + 1, 1)) == NULL) {
		abort();
	}
	if (reply.size > 0) {
		load_bytes(block + sizeof statuses, reply.data, reply.size);
	}
	extism_free(block);
	return reply;
}

static void set_status(int status) {
	char text[4];
	snprintf(text, sizeof text, "%d", status & 0xff);
	output(text);
}

void finish(int status) {
	set_status(status);
	end_call(0);
}

__attribute__((export_name("install"))) void install(void) {
	output("{\"namespace\":\"deerflow.programs\",\"title\":\"Programs\",\"enabled\":true,\"tools\":"
	       "[{\"name\":\"run\",\"description\":\"Runs a program for the shell.\",\"input_schema\":{\"type\":\"object\"}}]}");
}

// The database of file is in the module, as pack.c writes it.
extern const unsigned char magic_start[], magic_end[];

int load_magic(magic_t set, const char *path) {
	if (path) {
		return magic_load(set, path);
	}
	size_t size = MAGIC_SIZE;
	// New pages are zeros, which calloc would write again.
	void *database = sbrk((size + 0xffff) & ~0xffff);
	if (database == (void *)-1) {
		abort();
	}
	char *to = database;
	for (const unsigned char *record = magic_start; record < magic_end; record += 2 + record[1]) {
		to = mempcpy(to + record[0], record + 2, record[1]);
	}
	return magic_load_buffers(set, &database, &size, 1);
}

int jq_main(int argc, char **argv);
int file_main(int argc, char **argv);

static char *next(char *text) { return text + strlen(text) + 1; }

__attribute__((export_name("invoke"))) void invoke(void) {
	struct reply start = ask(BEGIN, 0, 0, NULL, 0);
	char *text = next(start.data);
	int argc = atoi(text);
	char **argv = calloc(argc + 1, sizeof *argv);
	for (int i = 0; i < argc; i++) {
		argv[i] = text = next(text);
	}
	while ((text = next(text)) < start.data + start.size) {
		putenv(text);
	}
	if (chdir(start.data) != 0) {
		perror(start.data);
		exit(2);
	}
	static char buffer[16 << 10];
	setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
	exit((strcmp(argv[0], "jq") == 0 ? jq_main : file_main)(argc, argv));
}
