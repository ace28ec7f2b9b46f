;; The fixed part of the glue. Memory 0 is the program's, and `$roots:shadow` mirrors it byte for byte.

;; Lets the shadow catch up with the program's memory.
(func $roots:grown (export "grown")
  (if (i32.ne (memory.size) (memory.size $roots:shadow))
    (then (drop (memory.grow $roots:shadow (i32.sub (memory.size) (memory.size $roots:shadow)))))))

;; Checks the range of a bulk instruction. One that is out of bounds is left to trap by itself.
(func (export "scan") (param $start i32) (param $len i32) (param $site i32)
  (local $at i32) (local $left i32)
  (if (i64.gt_u (i64.add (i64.extend_i32_u (local.get $start)) (i64.extend_i32_u (local.get $len)))
                (i64.shl (i64.extend_i32_u (memory.size $roots:shadow)) (i64.const 16)))
    (then (return)))
  (local.set $at (local.get $start))
  (local.set $left (local.get $len))
  (block $freed
    (loop $words
      (if (i32.ge_u (local.get $left) (i32.const 8))
        (then
          (br_if $freed (i64.ne (i64.load $roots:shadow (local.get $at)) (i64.const 0)))
          (local.set $at (i32.add (local.get $at) (i32.const 8)))
          (local.set $left (i32.sub (local.get $left) (i32.const 8)))
          (br $words))))
    (loop $bytes
      (if (i32.eqz (local.get $left)) (then (return)))
      (br_if $freed (i32.load8_u $roots:shadow (local.get $at)))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br $bytes)))
  (call $roots:touched (local.get $start) (local.get $len) (local.get $site)))

(func $quarantine (param $start i32) (param $len i32)
  (call $roots:freed (local.get $start) (local.get $len) (global.get $roots:held))
  (memory.fill $roots:shadow (local.get $start) (i32.const 1) (local.get $len)))

;; How many values in the frames of unfinished calls point into the watched object.
(global $roots:held (export "held") (mut i32) (i32.const 0))

;; Tells the host of one more, if `$value` is one.
(func (export "hold") (param $value i32) (param $site i32) (param $slot i32)
  (if (i32.lt_u (i32.sub (local.get $value) (global.get $roots:watched)) (global.get $roots:watched_len))
    (then
      (call $roots:holding (global.get $roots:held) (local.get $site) (local.get $slot))
      (global.set $roots:held (i32.add (global.get $roots:held) (i32.const 1))))))

(export "touched" (func $roots:touched))
