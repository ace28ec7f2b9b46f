#[link(name = "audio")]
extern "C" {
    pub fn audio_play();
}

#[no_mangle]
pub extern "C" fn ok_version() {}
