/* Each function is read with the flags and macros of the file that defines it. */
#ifdef WIDE
typedef long long count;
#else
typedef int count;
#endif

count ok_plain(void), ok_by_flag(void), ok_by_macro(void);
