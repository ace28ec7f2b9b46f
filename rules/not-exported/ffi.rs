pub extern "C" fn odd_tick() {}
#[unsafe(no_mangle)] pub extern "C" fn ok_tick() {}
