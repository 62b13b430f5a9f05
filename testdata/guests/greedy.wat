;; Each export takes something without end.
(module
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "store_u64" (func $store (param i64 i64)))
  (import "extism:host/env" "var_set" (func $var_set (param i64 i64)))
  (import "extism:host/env" "log_info" (func $log (param i64)))
  (memory (export "memory") 64)

  (func (export "ok"))

  ;; Writes to all that it gets, and traps when it gets no more, as allocators do.
  (func (export "grow_memory") (local $page i32)
    (loop $again
      (local.set $page (memory.grow (i32.const 16)))
      (if (i32.lt_s (local.get $page) (i32.const 0)) (then (unreachable)))
      (memory.fill (i32.shl (local.get $page) (i32.const 16)) (i32.const 1) (i32.const 0x100000))
      (br $again)))

  (func (export "large_blocks") (loop $again (drop (call $alloc (i64.const 0x10000))) (br $again)))
  (func (export "tiny_blocks") (loop $again (drop (call $alloc (i64.const 1))) (br $again)))
  (func (export "one_vast_block") (drop (call $alloc (i64.const -1))))

  (func (export "vars") (local $key i64) (local $n i64)
    (loop $again
      (local.set $key (call $alloc (i64.const 8)))
      (call $store (local.get $key) (local.tee $n (i64.add (local.get $n) (i64.const 1))))
      (call $var_set (local.get $key) (call $alloc (i64.const 4096)))
      (br $again)))

  (func $recursion (export "recursion") (call $recursion))

  ;; Its frames are wide: every vector lives across the call.
  (func $wide (export "wide_recursion") (local $a v128) (local $b v128) (local $c v128) (local $d v128)
    (local.set $a (v128.load (i32.const 0)))
    (local.set $b (v128.load (i32.const 16)))
    (local.set $c (v128.load (i32.const 32)))
    (local.set $d (v128.load (i32.const 48)))
    (call $wide)
    (v128.store (i32.const 0) (v128.xor (v128.xor (local.get $a) (local.get $b)) (v128.xor (local.get $c) (local.get $d)))))

  (func (export "huge_random") (drop (call $random (i32.const 0) (i32.const 0x400000))))

  (func (export "many_subscriptions")
    (drop (call $poll (i32.const 0) (i32.const 0) (i32.const 80000) (i32.const 0))))

  (func (export "printing")
    (i32.store (i32.const 4) (i32.const 1000))
    (loop $again (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))) (br $again)))

  (func (export "logging") (loop $again (call $log (call $alloc (i64.const 1000))) (br $again))))
