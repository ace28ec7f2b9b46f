#include "reference.h"

Int128 int128_triple(Int128 value) {
    // Unsigned so that it may wrap, and without a multiplication, which would need compiler-rt.
    unsigned __int128 once = value;
    volatile unsigned __int128 twice = once << 1;
    return once + twice;
}

PaddedInt128 padded_int128_triple(PaddedInt128 padded) {
    return (PaddedInt128){.value = int128_triple(padded.value)};
}

ShiftedInt128 shifted_int128_triple(ShiftedInt128 shifted) {
    return (ShiftedInt128){.value = int128_triple(shifted.value)};
}

AlignedInt128 aligned_int128_triple(AlignedInt128 aligned) {
    return (AlignedInt128){.value = int128_triple(aligned.value)};
}

Vector64 vector64_scan(Vector64 lanes) {
    for (int n = 1; n < 2; n++) lanes[n] += (uint32_t)lanes[n - 1];
    return lanes;
}

Vector128 vector128_scan(Vector128 lanes) {
    for (int n = 1; n < 4; n++) lanes[n] += (uint32_t)lanes[n - 1];
    return lanes;
}

Vector256 vector256_scan(Vector256 lanes) {
    for (int n = 1; n < 8; n++) lanes[n] += (uint32_t)lanes[n - 1];
    return lanes;
}

Vector512 vector512_scan(Vector512 lanes) {
    for (int n = 1; n < 16; n++) lanes[n] += (uint32_t)lanes[n - 1];
    return lanes;
}

PaddedVector128 padded_vector128_scan(PaddedVector128 padded) {
    return (PaddedVector128){.value = vector128_scan(padded.value)};
}

PaddedVector256 padded_vector256_scan(PaddedVector256 padded) {
    return (PaddedVector256){.value = vector256_scan(padded.value)};
}

ShiftedVector128 shifted_vector128_scan(ShiftedVector128 shifted) {
    return (ShiftedVector128){.value = vector128_scan(shifted.value)};
}

AlignedVector128 aligned_vector128_scan(AlignedVector128 aligned) {
    return (AlignedVector128){.value = vector128_scan(aligned.value)};
}

Guid guid_swap_bytes(Guid guid) {
    guid.a = __builtin_bswap32(guid.a);
    guid.b = __builtin_bswap16(guid.b);
    guid.c = __builtin_bswap16(guid.c);
    return guid;
}

int32_t int128_equal(int64_t leading, const Int128 *left, const Int128 *right) {
    (void)leading;
    return *left == *right;
}

int64_t mixed_a;
Int128 mixed_b;
Vector128 mixed_c;
Vector512 mixed_d;

void mixed(int64_t a, Int128 b, Vector128 c, Vector512 d) {
    mixed_a = a;
    mixed_b = b;
    mixed_c = c;
    mixed_d = d;
}
