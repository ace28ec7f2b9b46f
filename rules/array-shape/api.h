void odd_fill(float cells[2][3]);
void ok_fill(float cells[2][3]);
