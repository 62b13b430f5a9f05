;; Leaves its mark by dropping a segment, after which copying from it traps. See smuggler.wat.
(module
  (memory (export "memory") 1)
  (data $bytes "x")
  (func (export "hide_dropped_segment") (data.drop $bytes))
  (func (export "seek_dropped_segment") (memory.init $bytes (i32.const 0) (i32.const 0) (i32.const 1))))
