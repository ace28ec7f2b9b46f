struct Block { _Alignas(16) int words[4]; };
void bad_hash(const struct Block *block);
