extern "C" {
    pub fn ok_open();
    pub fn session_start();
    pub fn session_end();
}
