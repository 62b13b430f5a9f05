;; Grows its table without end, and traps when it gets no more.
(module
  (table 1 funcref)
  (func (export "ok"))
  (func (export "grow_table")
    (loop $again (br_if $again (i32.ge_s (table.grow 0 (ref.null func) (i32.const 1000)) (i32.const 0))))
    (unreachable)))
