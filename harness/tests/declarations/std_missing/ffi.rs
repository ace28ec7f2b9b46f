use std::fs::File;

extern "C" {
    fn close_all();
}
