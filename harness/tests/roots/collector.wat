;; A toy collector, which frees the object in `$garbage`. Objects lie end to end from 1024.
(global $next (mut i32) (i32.const 1024))
(global $garbage (mut i32) (i32.const 0))

(func $alloc (param $size i32) (result i32)
  (global.get $next)
  (global.set $next (i32.add (global.get $next) (local.get $size))))

(func $free (param $object i32)
  (global.set $next (local.get $object)))

(func $collect
  (call $free (global.get $garbage))
  (if (global.get $garbage) (then (call $gc_scrub (global.get $garbage)))))

(func $gc_scrub (param $object i32)
  (drop (i32.load (local.get $object))))

;; Allocates 32 bytes each at 1024, 1056 and 1088. The third allocation frees the second.
(func $setup
  (drop (call $alloc (i32.const 32)))
  (global.set $garbage (call $alloc (i32.const 32)))
  (drop (call $alloc (i32.const 32))))
