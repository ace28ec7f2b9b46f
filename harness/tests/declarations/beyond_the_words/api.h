/* What a declaration means, where its own words do not show it. */
#include <stdint.h>
#include <unistd.h>

/* Constants whose names are pasted together. */
#define FLAG_READ 1
#define FLAG_WRITE 2
#define FLAG(name) FLAG_##name
#define bad_PASTED (FLAG(READ) | FLAG(WRITE))
#define ok_PASTED FLAG(WRITE)
enum { LEVEL_LOW, LEVEL_HIGH };
#define LEVEL(name) LEVEL_##name
#define TOP LEVEL(HIGH)
#define bad_PASTED_ENUMERATOR (TOP + 1)
#define ok_SUFFIXED UINT64_C(0x100000000)

/* The length of an array parameter. */
typedef unsigned char Digest[32];
enum { ENDS = 2 };
void bad_typedef_length(Digest out);
void bad_computed_length(int fds[ENDS * 2]);
void ok_length(int fds[static ENDS]);
typedef void Filler(float values[3]);
Filler bad_length_in_function_typedef;

/* Wasm imports are matched by module and name. */
__attribute__((import_module("host"), import_name("now"))) double bad_import(void);
__attribute__((import_module("clock"), import_name("now"))) long long ok_other_module(void);
__attribute__((import_module("host"), import_name("sl" "eep"))) void ok_import(int ms);

/* Symbols that are not the function's name. */
#pragma redefine_extname renamed renamed_v2
long long renamed(void);
__attribute__((overloadable)) float scale(float x);
__attribute__((overloadable)) double scale(double x);

/* No prototype, but the result is declared. */
long long bad_old_style();
long long skipped_old_style();

/* The header is read with the user's features. */
#ifdef __wasm_simd128__
typedef double Real;
#else
typedef float Real;
#endif
Real ok_without_simd(Real x);
Real bad_with_simd(Real x);
