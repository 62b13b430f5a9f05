(module
  (func (export "install") (unreachable)))
