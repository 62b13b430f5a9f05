;; Each export uses an import in a way that no PDK would.
(module
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "free" (func $free (param i64)))
  (import "extism:host/env" "length" (func $length (param i64) (result i64)))
  (import "extism:host/env" "load_u64" (func $load (param i64) (result i64)))
  (import "extism:host/env" "store_u64" (func $store (param i64 i64)))
  (import "extism:host/env" "input_offset" (func $input (result i64)))
  (import "extism:host/env" "output_set" (func $output (param i64 i64)))
  (import "extism:host/user" "deerflow_load_bytes" (func $load_bytes (param i64 i32 i32)))
  (import "extism:host/user" "deerflow_store_bytes" (func $store_bytes (param i64 i32 i32)))
  (import "wasi_snapshot_preview1" "fd_renumber" (func $renumber (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)

  (func (export "ok"))

  ;; These must fail.
  (func (export "store_nowhere") (call $store (i64.const 4096) (i64.const -1)))
  (func (export "store_over_header") (call $store (i64.sub (call $alloc (i64.const 8)) (i64.const 8)) (i64.const -1)))
  (func (export "store_past_end") (call $store (call $alloc (i64.const 4)) (i64.const -1)))
  (func (export "store_after_free") (local $block i64)
    (call $free (local.tee $block (call $alloc (i64.const 8))))
    (call $store (local.get $block) (i64.const -1)))
  (func (export "output_past_end") (call $output (call $alloc (i64.const 8)) (i64.const -1)))
  (func (export "load_past_memory") (call $load_bytes (call $alloc (i64.const 8)) (i32.const 65532) (i32.const 8)))
  (func (export "store_from_past_memory") (call $store_bytes (call $alloc (i64.const 8)) (i32.const -4) (i32.const 8)))
  (func (export "exit_2") (call $exit (i32.const 2)))

  ;; These must return 0.
  (func (export "load_nowhere") (result i32) (i32.wrap_i64 (call $load (i64.const -8))))
  (func (export "length_of_nothing") (result i32) (i32.wrap_i64 (call $length (i64.const 4096))))
  (func (export "free_nothing") (call $free (i64.const 4096)) (call $free (i64.const -1)))
  (func (export "overwrite_input") (call $store (call $input) (i64.const -1)))
  (func (export "renumber") (result i32) (i32.eqz (call $renumber (i32.const 0) (i32.const 0x7fffffff))))
  (func (export "exit_0") (call $exit (i32.const 0))))
