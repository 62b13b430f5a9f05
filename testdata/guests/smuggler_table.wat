;; Leaves marks in its table. See smuggler.wat.
(module
  (table 1 funcref)
  (elem declare func $mark)
  (func $mark)
  (func (export "hide_table") (table.set 0 (i32.const 0) (ref.func $mark)))
  (func (export "seek_table") (result i32) (i32.eqz (ref.is_null (table.get 0 (i32.const 0)))))
  (func (export "hide_table_size") (drop (table.grow 0 (ref.null func) (i32.const 42))))
  (func (export "seek_table_size") (result i32) (i32.ne (table.size 0) (i32.const 1))))
