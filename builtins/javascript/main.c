// The JavaScript engine: QuickJS, and the least that a script needs to reach the host. All else,
// such as fetch and the event loop, comes in the script. runtime/internal/javascript is the other side.
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"

// A script may use this much of the stack, which is about a thousand calls. It then gets a RangeError, with
// its own lines, before the sandbox's meter would end the call. The rest is for C code that does not check.
#define SCRIPT_STACK (384 << 10)
// A collection writes to every object, which a reset must then undo, so a call allocates this much before its first.
#define COLLECT_AFTER (4 << 20)
// The snapshot has this much free heap, so that a small call does not grow the memory.
#define SPARE_HEAP (256 << 10)
#define MAX_PARTS 4

typedef struct {
	const char *start;
	size_t size;
} part;

// host_call takes a function's name and its arguments. It gives a status in the high half
// of its result, and in the low half the size of a value, which host_take then copies.
__attribute__((import_module("host"), import_name("call"))) uint64_t host_call(const part *parts, int count);
__attribute__((import_module("host"), import_name("take"))) void host_take(void *into);

#define TEXT(literal) {literal, sizeof literal - 1}

static JSContext *context;
static JSValue on_call, on_rejection;

// allocated ends the call if memory has run out, so that a script can't catch that and go on with half of its work.
static void *allocated(void *pointer) {
	if (!pointer) {
		host_call((part[]){TEXT("out_of_memory")}, 1);
		__builtin_trap();
	}
	return pointer;
}

static void *heap_calloc(void *opaque, size_t count, size_t size) { return allocated(calloc(count, size)); }
static void *heap_malloc(void *opaque, size_t size) { return allocated(malloc(size)); }
static void heap_free(void *opaque, void *pointer) { free(pointer); }
static void *heap_realloc(void *opaque, void *pointer, size_t size) { return allocated(realloc(pointer, size ? size : 1)); }
static size_t heap_size(const void *pointer) { return malloc_usable_size((void *)pointer); }

// take gives the value of a reply, followed by a zero. The caller frees it.
static char *take(uint64_t reply) {
	size_t size = (uint32_t)reply;
	char *value = allocated(malloc(size + 1));
	if (size)
		host_take(value);
	value[size] = 0;
	return value;
}

static JSValue take_as(bool text, uint64_t reply) {
	size_t size = (uint32_t)reply;
	char *value = take(reply);
	JSValue result = text ? JS_NewStringLen(context, value, size) : JS_NewUint8ArrayCopy(context, (uint8_t *)value, size);
	free(value);
	return result;
}

// ask calls the host with strings and byte arrays. A status but 0 comes back as [status, message].
static JSValue ask(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int text) {
	if (argc < 1 || argc > MAX_PARTS)
		return JS_ThrowTypeError(ctx, "a host function has a name and at most three arguments");
	part parts[MAX_PARTS];
	int ready = 0;
	for (; ready < argc; ready++) {
		part *p = &parts[ready];
		p->start = JS_IsString(argv[ready]) ? JS_ToCStringLen(ctx, &p->size, argv[ready]) : (char *)JS_GetUint8Array(ctx, &p->size, argv[ready]);
		if (!p->start)
			break;
	}
	uint64_t reply = ready == argc ? host_call(parts, argc) : 0;
	for (int i = 0; i < ready; i++)
		if (JS_IsString(argv[i]))
			JS_FreeCString(ctx, parts[i].start);
	if (ready < argc)
		return JS_EXCEPTION;
	if (reply >> 32)
		return JS_NewArrayFrom(ctx, 2, (JSValue[]){JS_NewInt32(ctx, reply >> 32), take_as(true, reply)});
	return take_as(text, reply);
}

NATIVE(encode) {
	size_t size;
	const char *text = JS_ToCStringLen(ctx, &size, argv[0]);
	if (!text)
		return JS_EXCEPTION;
	JSValue bytes = JS_NewUint8ArrayCopy(ctx, (const uint8_t *)text, size);
	JS_FreeCString(ctx, text);
	return bytes;
}

NATIVE(decode) {
	size_t size;
	uint8_t *bytes = JS_GetUint8Array(ctx, &size, argv[0]);
	return bytes ? JS_NewStringLen(ctx, (char *)bytes, size) : JS_EXCEPTION;
}

NATIVE(run_jobs) {
	JSContext *failed;
	int outcome;
	while ((outcome = JS_ExecutePendingJob(JS_GetRuntime(ctx), &failed)) > 0) {
	}
	return outcome < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

NATIVE(serve) {
	on_call = JS_DupValue(ctx, argv[0]);
	on_rejection = JS_DupValue(ctx, argv[1]);
	return JS_UNDEFINED;
}

static void track_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, bool handled, void *opaque) {
	if (JS_IsFunction(ctx, on_rejection))
		JS_FreeValue(ctx, JS_Call(ctx, on_rejection, JS_UNDEFINED, 3, (JSValueConst[]){promise, reason, JS_NewBool(ctx, handled)}));
}

static const JSCFunctionListEntry natives[] = {
	JS_CFUNC_MAGIC_DEF("bytes", 1, ask, false), JS_CFUNC_MAGIC_DEF("text", 1, ask, true),
	JS_CFUNC_DEF("encode", 1, encode),          JS_CFUNC_DEF("decode", 1, decode),
	JS_CFUNC_DEF("runJobs", 0, run_jobs),       JS_CFUNC_DEF("serve", 2, serve),
};

// end gives the host the call's result: a string is the output, and an exception is a failure.
// A script that has itself asked the host to "end" returns anything else.
static void end(JSValue result) {
	part parts[] = {TEXT("end"), TEXT("0"), {0}};
	if (JS_IsException(result)) {
		parts[1].start = "1";
		result = JS_GetException(context);
	} else if (!JS_IsString(result)) {
		return;
	}
	parts[2].start = JS_ToCStringLen(context, &parts[2].size, result);
	host_call(parts, 3);
}

// run calls the function that the script gave to serve. It frees little, since a reset follows.
static void run(JSValueConst evaluation) {
	JSValue args[] = {take_as(true, host_call((part[]){TEXT("handler")}, 1)), take_as(true, host_call((part[]){TEXT("input")}, 1)), evaluation};
	end(JS_Call(context, on_call, JS_UNDEFINED, 3, args));
}

__attribute__((export_name("install"))) void install(void) {
	JSRuntime *runtime = JS_NewRuntime2(&(JSMallocFunctions){heap_calloc, heap_malloc, heap_free, heap_realloc, heap_size}, NULL);
	JS_SetMaxStackSize(runtime, SCRIPT_STACK);
	JS_SetHostPromiseRejectionTracker(runtime, track_rejection, NULL);
	context = JS_NewContext(runtime);
	on_call = on_rejection = JS_UNDEFINED;
	JSValue engine = JS_NewObject(context), global = JS_GetGlobalObject(context);
	JS_SetPropertyFunctionList(context, engine, natives, COUNT(natives));
	add_system(context, engine);
	JS_DefinePropertyValueStr(context, global, "__engine", engine, JS_PROP_CONFIGURABLE);

	uint64_t reply = host_call((part[]){TEXT("file"), TEXT("plugin.js")}, 2);
	char *script = take(reply);
	JSValue evaluation = JS_Eval(context, script, (uint32_t)reply, "plugin.js", JS_EVAL_TYPE_MODULE);
	free(script);
	if (JS_IsException(evaluation)) {
		end(evaluation);
	} else if (!JS_IsFunction(context, on_call)) {
		bool threw = JS_PromiseState(context, evaluation) == JS_PROMISE_REJECTED;
		end(threw ? JS_Throw(context, JS_PromiseResult(context, evaluation)) : JS_ThrowTypeError(context, "plugin.js serves no calls"));
	} else {
		run(evaluation);
	}

	JS_RunGC(runtime);
	JSMemoryUsage usage;
	JS_ComputeMemoryUsage(runtime, &usage);
	JS_SetGCThreshold(runtime, usage.malloc_size + COLLECT_AFTER);
	void *volatile spare = malloc(SPARE_HEAP);
	free(spare);
	forget_seed();
}

__attribute__((export_name("invoke"))) void invoke(void) { run(JS_UNDEFINED); }
