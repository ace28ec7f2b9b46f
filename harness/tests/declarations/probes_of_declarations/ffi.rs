#[repr(C)] pub struct Pair { tag: u8, value: f64 }
#[repr(C)] pub struct Bits { bits: [u8; 4], rest: i32 }

impl Bits {
    pub fn low(&self) -> u32 { (self.bits[0] & 15) as u32 }
    pub fn set_low(&mut self, low: u32) { self.bits[0] = self.bits[0] & !15 | low as u8 & 15 }
}

extern "C" {
    fn ok_pair(pair: Pair, small: i8) -> Pair;
    fn ok_callback(visit: extern "C" fn(i64) -> f32);
    fn ok_bits(bits: *mut Bits);
    fn ok_log(level: i32, ...);
}
