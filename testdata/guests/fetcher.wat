;; Sends its input as an Extism HTTP request. Status 200 is success, and the reply is the output or the error.
(module
  (import "extism:host/env" "input_offset" (func $input (result i64)))
  (import "extism:host/env" "length" (func $length (param i64) (result i64)))
  (import "extism:host/env" "output_set" (func $output (param i64 i64)))
  (import "extism:host/env" "error_set" (func $error (param i64)))
  (import "extism:host/env" "http_request" (func $http (param i64 i64) (result i64)))
  (import "extism:host/env" "http_status_code" (func $status (result i32)))
  (import "extism:host/env" "http_headers" (func $headers (result i64)))

  (func $finish (param $block i64) (result i32)
    (if (i32.ne (call $status) (i32.const 200)) (then (call $error (local.get $block)) (return (i32.const 1))))
    (call $output (local.get $block) (call $length (local.get $block)))
    (i32.const 0))
  (func (export "body") (result i32) (call $finish (call $http (call $input) (i64.const 0))))
  (func (export "headers") (result i32) (drop (call $http (call $input) (i64.const 0))) (call $finish (call $headers))))
