;; Never gets past install.
(module
  (func (export "install") (result i32) (loop $again (br $again)) (i32.const 0)))
