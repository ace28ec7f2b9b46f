;; Slot 0 waits. Slot 1 is for the host to replace, slot 2 for it to fill, and slot 3 has another type.
(module
  (import "env" "wait" (func $wait (param i32) (result i32)))
  (table (export "table") 4 funcref)
  (elem (i32.const 0) $later $other)
  (elem (i32.const 3) $other)
  (func $other)
  (func $later (param i32) (result i32) (i32.add (call $wait (local.get 0)) (local.get 0)))
  (func (export "call") (param i32 i32) (result i32)
    (call_indirect (param i32) (result i32) (local.get 1) (local.get 0))))
