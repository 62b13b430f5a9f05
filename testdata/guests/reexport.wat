;; Its start-up is an import that ends the call, with no guest code around it.
(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (export "_initialize" (func $exit)))
