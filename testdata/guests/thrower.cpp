// Throws and catches, through destructors, a function pointer and a rethrow. It brings the
// little of a C++ runtime that it needs, in which every catch is of any type.
using u32 = unsigned;
using u64 = unsigned long long;

#define HOST(name) extern "C" __attribute__((import_module("extism:host/env"), import_name(#name)))
HOST(input_length) u64 input_length();
HOST(alloc) u64 alloc(u64 size);
HOST(store_u8) void store_u8(u64 at, u32 byte);
HOST(output_set) void output_set(u64 at, u64 size);

static char storage[16], trace[64];
static u32 traced;

// Inlining a throw crashes clang 14.
extern "C" {
void *__cxa_allocate_exception(__SIZE_TYPE__) noexcept { return storage; }
[[gnu::noinline]] void __cxa_throw(void *exception, void *, void *) { __builtin_wasm_throw(0, exception); }
void *__cxa_begin_catch(void *exception) noexcept { return exception; }
void __cxa_end_catch() {}
[[gnu::noinline]] void __cxa_rethrow() { __builtin_wasm_throw(0, storage); }
void *_ZTIi; // the type information of int
}
namespace std {
void terminate() noexcept { __builtin_trap(); }
} // namespace std

struct Mark {
  char letter;
  ~Mark() { trace[traced++] = letter; }
};

static void descend(u32 depth);
static void (*volatile const next)(u32) = descend;

static void descend(u32 depth) {
  Mark mark{static_cast<char>('0' + depth)};
  if (depth == 0) throw 7;
  next(depth - 1);
  trace[traced++] = '!';
}

// With n bytes of input, the output is the digits from 0 to n, then "ri7". With over 5, nothing catches.
extern "C" __attribute__((export_name("unwind"))) int unwind() {
  u32 depth = static_cast<u32>(input_length());
  if (depth > 5) descend(depth);
  try {
    Mark mark{'i'};
    try {
      descend(depth);
    } catch (...) {
      trace[traced++] = 'r';
      throw;
    }
  } catch (...) {
    trace[traced++] = static_cast<char>('0' + storage[0]);
  }
  u64 block = alloc(traced);
  for (u32 i = 0; i < traced; i++) store_u8(block + i, static_cast<u32>(trace[i]));
  output_set(block, traced);
  return 0;
}
