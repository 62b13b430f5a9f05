;; Draws eight random bytes as it starts, and counts how often it has started.
(module
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "output_set" (func $output (param i64 i64)))
  (import "extism:host/user" "deerflow_store_bytes" (func $store_bytes (param i64 i32 i32)))
  (memory (export "memory") 1)
  (global $steps (mut i32) (i32.const 0))

  (func $step (param $digit i32)
    (global.set $steps (i32.add (i32.mul (global.get $steps) (i32.const 10)) (local.get $digit))))
  (func $start (call $step (i32.const 1)))
  (start $start)
  (func (export "_initialize") (call $step (i32.const 2)) (drop (call $random (i32.const 0) (i32.const 8))))
  (func (export "__wasm_call_ctors") (call $step (i32.const 9)))
  (func (export "hs_init") (param i32 i32) (call $step (i32.const 3)))
  (func (export "install") (call $step (i32.const 4)))

  (func (export "steps") (result i32) (global.get $steps))
  (func (export "roll") (local $block i64)
    (call $store_bytes (local.tee $block (call $alloc (i64.const 8))) (i32.const 0) (i32.const 8))
    (call $output (local.get $block) (i64.const 8))))
