;; Its start-up is an import, which wazero calls with no guest around it to unwind.
(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (export "_initialize" (func $exit)))
