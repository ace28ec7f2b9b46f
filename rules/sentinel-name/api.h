enum Blend { BLEND_ADD, BLEND_MIN, BLEND_MAX };
enum Blend odd_get_blend(void);
void ok_set_blend(enum Blend blend);
