/* The library sees the first. */
#ifdef __cplusplus
enum Flag : unsigned char { OFF, ON };
extern "C" {
#else
enum Flag { OFF, ON };
#endif
void ok_flag(enum Flag *), bad_flag(enum Flag *);
#ifdef __cplusplus
}
#endif
