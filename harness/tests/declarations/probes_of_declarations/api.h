/* The C and the Rust that are generated for these declarations are golden files. */
typedef struct { unsigned char tag; double value; } Pair;
typedef struct { unsigned low : 4, high : 4; int rest; } Bits;

Pair ok_pair(Pair pair, signed char small);
void ok_callback(float (*visit)(long long));
void ok_bits(Bits *bits);
void ok_log(int level, ...);
