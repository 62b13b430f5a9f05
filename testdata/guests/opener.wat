;; Uses descriptors in the ways that do and don't let its instance be reused.
(module
  (import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_readdir" (func $list (param i32 i32 i32 i64 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 256) "note.txt")

  (func $open_note (export "leave_open") (result i32)
    (call $open (i32.const 3) (i32.const 0) (i32.const 256) (i32.const 8) (i32.const 0) (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 0)))
  (func (export "open_and_close") (result i32) (i32.or (call $open_note) (call $close (i32.load (i32.const 0)))))
  (func (export "close_mount") (result i32) (call $close (i32.const 3)))
  (func (export "fail_to_list") (result i32) (i32.eqz (call $list (i32.const 3) (i32.const 1024) (i32.const 1024) (i64.const 99) (i32.const 0))))
  (func (export "list_mount") (result i32) (call $list (i32.const 3) (i32.const 1024) (i32.const 1024) (i64.const 0) (i32.const 0))))
