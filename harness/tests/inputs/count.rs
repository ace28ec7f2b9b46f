#[cfg(feature = "wide")] pub type Count = i64;
#[cfg(not(feature = "wide"))] pub type Count = i32;
