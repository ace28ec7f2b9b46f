pub const works_CREATE: i32 = 64;
pub const ok_LIMIT: u32 = 65535;

#[repr(C)]
pub struct tm {
    tm_sec: i32, tm_min: i32, tm_hour: i32, tm_mday: i32, tm_mon: i32, tm_year: i32,
    tm_wday: i32, tm_yday: i32, tm_isdst: i32, tm_gmtoff: i32, tm_zone: *const i8,
}
#[repr(C)] pub struct Timer { tag: i8, start: i32, laps: i32 }
#[repr(C)] pub struct Event { id: u32, when: *mut tm }

extern "C" {
    fn works_by_value(ticks: i32);
    fn works_by_pointer(time: *mut tm);
    fn works_in_struct(timer: *mut Timer);
    fn works_beside(ticks: i32, count: u32);
    fn works_own_field(event: *mut Event);
}
