(module
  (func $bad_cos (param i64))
  (func $run (call $bad_cos (f64.const 1))))
