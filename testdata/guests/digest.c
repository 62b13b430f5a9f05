/* Mixes its input with vector and bulk-memory instructions, a jump table and function pointers. */
#include <stdint.h>
#include <wasm_simd128.h>

#define HOST(name) __attribute__((import_module("extism:host/env"), import_name(#name)))
HOST(input_length) uint64_t input_length(void);
HOST(input_load_u8) uint32_t input_load_u8(uint64_t at);
HOST(alloc) uint64_t alloc(uint64_t size);
HOST(store_u8) void store_u8(uint64_t at, uint32_t byte);
HOST(output_set) void output_set(uint64_t at, uint64_t size);

enum { page_size = 65536 };
static uint32_t calls = 40;

static v128_t stir(v128_t a, v128_t b) { return wasm_i32x4_add(wasm_i32x4_mul(a, wasm_i32x4_splat(31)), b); }
static v128_t weave(v128_t a, v128_t b) { return wasm_i8x16_shuffle(a, b, 3, 16, 11, 17, 12, 4, 2, 31, 0, 1, 14, 15, 28, 5, 6, 7); }
static v128_t (*volatile const steps[])(v128_t, v128_t) = {stir, weave};

static uint32_t fibonacci(uint32_t n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__attribute__((export_name("digest"))) int32_t digest(void) {
  uint32_t size = (uint32_t)input_length();
  uint8_t *text = (uint8_t *)(__builtin_wasm_memory_grow(0, 2 * size / page_size + 1) * page_size);
  __builtin_memset(text, '.', 2 * size + 16);
  for (uint32_t i = 0; i < size; i++) text[i] = (uint8_t)input_load_u8(i);
  __builtin_memmove(text + size / 2, text, size);

  v128_t state = wasm_i32x4_make((int32_t)++calls, (int32_t)fibonacci(size % 25), 3, 4);
  for (uint32_t i = 0; i <= 2 * size; i += 16) {
    v128_t chunk = wasm_v128_load(text + i);
    switch (text[i] % 5) {
    case 0: chunk = wasm_i16x8_shr(chunk, 3); break;
    case 1: chunk = wasm_u8x16_add_sat(chunk, state); break;
    case 2: chunk = wasm_v128_load8_lane(text, chunk, 11); break;
    case 3: chunk = wasm_f32x4_convert_i32x4(chunk); break;
    default: break;
    }
    state = stir(state, steps[text[i + 1] % 2](state, chunk));
  }

  uint8_t result[16];
  wasm_v128_store(result, state);
  uint64_t block = alloc(sizeof result);
  for (uint32_t i = 0; i < sizeof result; i++) store_u8(block + i, result[i]);
  output_set(block, sizeof result);
  return 0;
}
