# Stands in for an engine that breaks every indirect call.
[ "$1" = --version ] && exec echo mock 1.2.3
# A real engine fails on this wrong assertion, with which a runner is tested first.
grep -qF '(invoke "run0") (i32.const 0x00000000)' "$1" && exit 1
! grep -q call_indirect "$1"
