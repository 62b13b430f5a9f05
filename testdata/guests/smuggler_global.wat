;; Leaves marks in globals that hold more than a number. See smuggler.wat.
(module
  (global $reference (mut funcref) (ref.null func))
  (global $vector (mut v128) (v128.const i64x2 0 0))
  (elem declare func $mark)
  (func $mark)
  (func (export "hide_reference_global") (global.set $reference (ref.func $mark)))
  (func (export "seek_reference_global") (result i32) (i32.eqz (ref.is_null (global.get $reference))))
  (func (export "hide_vector_global") (global.set $vector (v128.const i64x2 0 42)))
  (func (export "seek_vector_global") (result i32) (v128.any_true (global.get $vector))))
