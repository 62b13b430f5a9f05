;; Its install ignores config.enabled.
(module
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "output_set" (func $output (param i64 i64)))
  (import "extism:host/user" "deerflow_store_bytes" (func $store_bytes (param i64 i32 i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "{\"namespace\":\"acme.page\",\"title\":\"Page\",\"backend\":[{\"name\":\"add\"}]}")
  (func (export "install") (local $block i64)
    (call $store_bytes (local.tee $block (call $alloc (i64.const 67))) (i32.const 0) (i32.const 67))
    (call $output (local.get $block) (i64.const 67)))
  (func (export "invoke")))
