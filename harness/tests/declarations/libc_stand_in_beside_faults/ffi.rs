pub const bad_LIMIT: u32 = 255;

#[repr(C)]
pub struct tm {
    tm_sec: i32, tm_min: i32, tm_hour: i32, tm_mday: i32, tm_mon: i32, tm_year: i32,
    tm_wday: i32, tm_yday: i32, tm_isdst: i32, tm_gmtoff: i32, tm_zone: *const i8,
}
#[repr(C)] pub struct Event { id: u64, when: *mut tm }

extern "C" {
    fn bad_beside(ticks: i32, count: u64);
    fn bad_own_field(event: *mut Event);
    fn works_by_value(ticks: i32);
}
