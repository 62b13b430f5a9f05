;; Each export would run for ever, or nearly.
(module
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "free" (func $free (param i64)))
  (memory (export "memory") 256)
  (table 1 funcref)
  (elem (i32.const 0) $indirect_tree)

  (func (export "ok"))

  (func (export "tight_loop") (loop $again (br $again)))

  (func (export "branch_table_loop") (loop $again (br_table $again $again (i32.const 7))))

  ;; Jumps as Go's compiler writes them: forward, and then back.
  (func (export "goto_loop") (local $pc i32)
    (loop $dispatch
      (block $second
        (block $first (br_table $first $second (local.get $pc)))
        (local.set $pc (i32.const 1))
        (br $dispatch))
      (local.set $pc (i32.const 0))
      (br $dispatch)))

  ;; 2^60 calls, never more than 60 deep, and no loop.
  (func $tree (param $depth i32)
    (if (local.get $depth) (then
      (call $tree (i32.sub (local.get $depth) (i32.const 1)))
      (call $tree (i32.sub (local.get $depth) (i32.const 1))))))
  (func (export "recursion") (call $tree (i32.const 60)))

  (func $indirect_tree (param $depth i32)
    (br_if 0 (i32.eqz (local.get $depth)))
    (call_indirect (param i32) (i32.sub (local.get $depth) (i32.const 1)) (i32.const 0))
    (call_indirect (param i32) (i32.sub (local.get $depth) (i32.const 1)) (i32.const 0)))
  (func (export "indirect_recursion") (call $indirect_tree (i32.const 60)))

  ;; One subscription to the clock, for a century.
  (func (export "long_sleep")
    (i64.store (i32.const 24) (i64.const 3000000000000000000))
    (drop (call $poll (i32.const 0) (i32.const 64) (i32.const 1) (i32.const 128))))

  (func (export "huge_fills")
    (loop $again (memory.fill (i32.const 0) (i32.const 1) (i32.const 0x1000000)) (br $again)))

  (func (export "huge_copies")
    (loop $again (memory.copy (i32.const 1) (i32.const 0) (i32.const 0xffffff)) (br $again)))

  (func (export "ref_func_loop") (loop $again (drop (ref.func $indirect_tree)) (br $again)))

  ;; Little fuel is spent for each of these, and much time.
  (func (export "random_loop")
    (loop $again (drop (call $random (i32.const 0) (i32.const 0x100000))) (br $again)))

  (func (export "alloc_and_free_loop")
    (loop $again (call $free (call $alloc (i64.const 0x100000))) (br $again))))
