;; Slot 0 throws. Slot 1 is for the host to replace, slot 2 for it to fill, and slot 3 has another type.
(module
  (type $t (func (param i32) (result i32)))
  (tag $e (param i32))
  (table (export "table") 4 funcref)
  (elem (i32.const 0) $throw $other)
  (elem (i32.const 3) $other)
  (func $other)
  (func $throw (type $t) (throw $e (local.get 0)))
  (func (export "call") (param $slot i32) (result i32)
    try (result i32)
      try (result i32)
        (call_indirect (type $t) (i32.const 5) (local.get $slot))
      delegate 0
    catch $e
    end)
  (func (export "tail") (param $slot i32) (result i32)
    try (result i32)
      (return_call_indirect (type $t) (i32.const 5) (local.get $slot))
    catch $e
    end))
