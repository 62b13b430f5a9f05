(module
  (func (export "invoke")))
