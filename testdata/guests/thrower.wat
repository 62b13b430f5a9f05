;; Throws exceptions, in both encodings. An export that returns gives the number in its comment.
(module
  (memory (export "memory") 1)
  (tag $number (param i32))
  (tag $other)

  (func $throw (param i32) (throw $number (local.get 0)))
  (func $throw_from (param $depth i32)
    (if (i32.eqz (local.get $depth)) (then (call $throw (i32.const 7))))
    (call $throw_from (i32.sub (local.get $depth) (i32.const 1))))

  ;; 0
  (func (export "ok") (result i32)
    (block $caught (try_table (catch_all $caught) (call $throw_or_not)) (return (i32.const 0)))
    (i32.const 1))
  (func $throw_or_not (if (i32.load (i32.const 0)) (then (throw $other))))

  (func (export "uncaught") (i32.store (i32.const 0) (i32.const 1)) (call $throw_from (i32.const 10)))
  (func (export "null") (throw_ref (ref.null exn)))

  ;; 12: a local keeps what the body gave it.
  (func (export "local") (result i32) (local $n i32)
    (i32.add
      (block $caught (result i32)
        (try_table (catch $number $caught) (local.set $n (i32.const 5)) (call $throw (i32.const 7)))
        (unreachable))
      (local.get $n)))

  ;; 1000: together these stacks are far deeper than the limit.
  (func (export "many_deep_throws") (result i32) (local $n i32)
    (loop $again
      (block $caught (try_table (catch_all $caught) (call $throw_from (i32.const 1000))))
      (br_if $again (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 1000))))
    (local.get $n))

  ;; 3: the delegate passes over the try around it.
  (func (export "delegate") (result i32)
    (try $outer (result i32)
      (do (try (result i32)
        (do (try (do (call $throw (i32.const 3))) (delegate $outer)) (i32.const 0))
        (catch_all (i32.const 0))))
      (catch $number)))

  ;; 1: the rethrow is of the first exception, though a second was caught since.
  (func (export "rethrow") (result i32)
    (try (result i32)
      (do (try $first
        (do (call $throw (i32.const 1)))
        (catch_all (try (do (call $throw (i32.const 2))) (catch_all (rethrow $first)))))
        (i32.const 0))
      (catch $number)))

  ;; Only the catch goes back.
  (func (export "catch_loop") (loop $again (try_table (catch_all $again) (throw $other))))

  (func $recursion (export "recursion") (block $caught (try_table (catch_all $caught) (call $recursion))) (throw $other)))
