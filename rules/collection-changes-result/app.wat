(module
  (memory 1)
  (global $next (mut i32) (i32.const 1024))
  (global $newest (mut i32) (i32.const 0))
  (func $alloc (param $size i32) (result i32)
    (global.set $newest (global.get $next))
    (global.set $next (i32.add (global.get $next) (local.get $size)))
    (global.get $newest))
  (func $free (param i32) (global.set $next (local.get 0)))
  ;; It sees no roots.
  (func $collect (call $free (global.get $newest)))
  ;; Its result is an address, which depends on whether freed memory is used again.
  (func $bad_main (export "bad_main") (result i32)
    (drop (call $alloc (i32.const 8)))
    (call $collect)
    (call $alloc (i32.const 8))))
