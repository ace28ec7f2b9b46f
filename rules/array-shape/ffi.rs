unsafe extern "C" {
    fn odd_fill(cells: &mut [[f32; 2]; 3]);
    fn ok_fill(cells: &mut [[f32; 3]; 2]);
}
