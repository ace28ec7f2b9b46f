// The wide types as a C programmer would write them. Nothing here comes from the generator, so the
// tests can hold the generator against it. Each type has the name of its case in cases/.

#ifndef REFERENCE_H
#define REFERENCE_H

#include <stdint.h>

typedef __int128 Int128;

typedef struct Guid {
    uint32_t a;
    uint16_t b, c;
    uint8_t d[8];
} Guid;

typedef int32_t Vector64 __attribute__((vector_size(8)));
typedef int32_t Vector128 __attribute__((vector_size(16)));
typedef int32_t Vector256 __attribute__((vector_size(32)));
typedef int32_t Vector512 __attribute__((vector_size(64)));

// Padded by a declared size.
typedef struct PaddedInt128 { Int128 value; char padding[16]; } PaddedInt128;
typedef struct PaddedVector128 { Vector128 value; char padding[16]; } PaddedVector128;
typedef struct PaddedVector256 { Vector256 value; char padding[32]; } PaddedVector256;

// Padded by an offset.
typedef struct ShiftedInt128 { char padding[16]; Int128 value; } ShiftedInt128;
typedef struct ShiftedVector128 { char padding[16]; Vector128 value; } ShiftedVector128;

// Padded by alignment.
typedef struct AlignedInt128 { _Alignas(32) Int128 value; } AlignedInt128;
typedef struct AlignedVector128 { _Alignas(32) Vector128 value; } AlignedVector128;

// bindgen states the layout of structs alone. These show it the size and alignment of the rest.
struct BesideInt128 { uint8_t first; Int128 value; };
struct BesideVector64 { uint8_t first; Vector64 value; };
struct BesideVector128 { uint8_t first; Vector128 value; };
struct BesideVector256 { uint8_t first; Vector256 value; };
struct BesideVector512 { uint8_t first; Vector512 value; };

// Each result below depends on the order of the halves or lanes. An echo would not do: a value that
// is swapped on the way in and again on the way out would pass.

// Three times the value, wrapping.
Int128 int128_triple(Int128 value);
PaddedInt128 padded_int128_triple(PaddedInt128 padded);
ShiftedInt128 shifted_int128_triple(ShiftedInt128 shifted);
AlignedInt128 aligned_int128_triple(AlignedInt128 aligned);

// Each lane becomes the wrapping sum of the lanes up to it.
Vector64 vector64_scan(Vector64 lanes);
Vector128 vector128_scan(Vector128 lanes);
Vector256 vector256_scan(Vector256 lanes);
Vector512 vector512_scan(Vector512 lanes);
PaddedVector128 padded_vector128_scan(PaddedVector128 padded);
PaddedVector256 padded_vector256_scan(PaddedVector256 padded);
ShiftedVector128 shifted_vector128_scan(ShiftedVector128 shifted);
AlignedVector128 aligned_vector128_scan(AlignedVector128 aligned);

// Converts between little-endian and network byte order.
Guid guid_swap_bytes(Guid guid);

// 1 or 0. `leading` is not read: in an argument frame it makes what follows need padding.
int32_t int128_equal(int64_t leading, const Int128 *left, const Int128 *right);

// Leaves its arguments in the four variables.
void mixed(int64_t a, Int128 b, Vector128 c, Vector512 d);
extern int64_t mixed_a;
extern Int128 mixed_b;
extern Vector128 mixed_c;
extern Vector512 mixed_d;

#endif
