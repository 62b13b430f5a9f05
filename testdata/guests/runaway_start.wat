;; Never gets past its start function.
(module
  (func $start (loop $again (br $again)))
  (start $start))
