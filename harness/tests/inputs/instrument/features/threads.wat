;; A shared memory with a passive segment, as LLVM links for threads, and 64-bit addresses.
(module
  (import "env" "memory" (memory i64 1 1 shared))
  (table i64 4 funcref)
  (elem (i64.const 1) $add $add $other)
  (data $passive "\01")
  (func $other)
  (func $add (param i64) (drop (i32.atomic.rmw.add (local.get 0) (i32.load8_u (i64.const 8)))))
  (func $start (memory.init $passive (i64.const 8) (i32.const 0) (i32.const 1)))
  (start $start)
  (func (export "call") (param $slot i64) (call_indirect (param i64) (i64.const 0) (local.get $slot))))
