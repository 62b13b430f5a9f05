;; Each hide_ export leaves a mark by one route. Its seek_ export returns 1 if the mark is there.
(module
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "load_u8" (func $load (param i64) (result i32)))
  (import "extism:host/env" "store_u8" (func $store (param i64 i32)))
  (import "extism:host/env" "var_get" (func $var_get (param i64) (result i64)))
  (import "extism:host/env" "var_set" (func $var_set (param i64 i64)))
  (import "extism:host/env" "http_request" (func $http (param i64 i64) (result i64)))
  (import "extism:host/env" "http_status_code" (func $status (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_fdstat_get" (func $stat (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "extism:host/env" "input_offset" (func $input (result i64)))
  (memory (export "memory") 2)
  (global $i32 (mut i32) (i32.const 0))
  (global $f64 (mut f64) (f64.const 0))
  (data (i32.const 256) "note.txt")

  (func $marked (param $byte i32) (result i32) (i32.eq (local.get $byte) (i32.const 42)))

  (func (export "hide_memory") (i32.store8 (i32.const 70000) (i32.const 42)))
  (func (export "seek_memory") (result i32) (call $marked (i32.load8_u (i32.const 70000))))

  (func (export "hide_data") (i32.store8 (i32.const 263) (i32.const 42)))
  (func (export "seek_data") (result i32) (call $marked (i32.load8_u (i32.const 263))))

  (func $grow (drop (memory.grow (i32.sub (i32.const 100) (memory.size)))))
  (func (export "hide_grown_memory")
    (call $grow)
    (i32.store8 (i32.const 140000) (i32.const 42))
    (i32.store8 (i32.const 6000000) (i32.const 42)))
  (func (export "seek_grown_memory") (result i32)
    (call $grow)
    (call $marked (i32.or (i32.load8_u (i32.const 140000)) (i32.load8_u (i32.const 6000000)))))

  (func (export "hide_memory_size") (call $grow))
  (func (export "seek_memory_size") (result i32) (i32.ne (memory.size) (i32.const 2)))

  ;; Here the mark is that an access past the first size does not trap.
  (func (export "hide_memory_bounds") (call $grow))
  (func (export "seek_memory_bounds") (result i32) (drop (i32.load8_u (i32.const 140000))) (i32.const 1))

  (func (export "hide_globals") (global.set $i32 (i32.const 42)) (global.set $f64 (f64.const 42)))
  (func (export "seek_globals") (result i32)
    (i32.or (call $marked (global.get $i32)) (f64.eq (global.get $f64) (f64.const 42))))

  (func (export "seek_extism_block") (result i32) (local $at i64)
    (drop (call $alloc (i64.const 4096)))
    (loop $next
      (if (call $marked (call $load (local.get $at))) (then (return (i32.const 1))))
      (br_if $next (i64.lt_u (local.tee $at (i64.add (local.get $at) (i64.const 1))) (i64.const 4096))))
    (i32.const 0))
  (func (export "hide_extism_block") (call $store (i64.add (call $alloc (i64.const 4096)) (i64.const 2000)) (i32.const 42)))

  (func (export "hide_outside_extism_blocks") (call $store (i64.const 60000) (i32.const 42)))
  (func (export "seek_outside_extism_blocks") (result i32) (call $marked (call $load (i64.const 60000))))

  (func (export "hide_vars") (call $var_set (call $alloc (i64.const 1)) (call $alloc (i64.const 1))))
  (func (export "seek_vars") (result i32) (i64.ne (call $var_get (call $alloc (i64.const 1))) (i64.const 0)))

  ;; The input is the request.
  (func (export "hide_http_response") (drop (call $http (call $input) (i64.const 0))))
  (func (export "seek_http_response") (result i32) (i32.ne (call $status) (i32.const 0)))

  (func $is_open (param $fd i32) (result i32) (i32.eqz (call $stat (local.get $fd) (i32.const 0))))
  (func (export "hide_open_file") (result i32)
    (call $open (i32.const 3) (i32.const 0) (i32.const 256) (i32.const 8) (i32.const 0)
      (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 0)))
  (func (export "seek_open_file") (result i32) (call $is_open (i32.const 4)))

  (func (export "hide_closed_stream") (result i32) (call $close (i32.const 0)))
  (func (export "seek_closed_stream") (result i32) (i32.eqz (call $is_open (i32.const 0))))

  ;; Prints "note.txt" with no end of line, which a buffer would keep for the next call's log.
  (func (export "print") (result i32)
    (i64.store (i32.const 0) (i64.const 0x0000000800000100))
    (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))
