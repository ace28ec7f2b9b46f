// Decodes what `gc_info.rs` encodes, and reports a frame's roots by it.

enum { MAX_ENTRIES = 8, HAS_BASE_REGISTER = 0x40, FRAME_BASE = 2 };

struct gc_info {
    uint32_t bits_read, code_length, base_register, range_count, slot_count;
    struct { uint32_t start, end; } ranges[MAX_ENTRIES];
    struct { int32_t offset; uint32_t flags; } slots[MAX_ENTRIES];
};

struct reader {
    const uint8_t *bytes;
    uint32_t at;
};

static uint32_t bits(struct reader *in, int count) {
    uint32_t value = 0;
    for (int bit = 0; bit < count; bit++, in->at++) value |= (in->bytes[in->at / 8] >> in->at % 8 & 1) << bit;
    return value;
}

static int64_t groups(struct reader *in, int width, int is_signed) {
    int64_t value = 0;
    int shift = 0;
    do {
        value |= (int64_t)bits(in, width) << shift;
        shift += width;
    } while (bits(in, 1));
    return is_signed && value >> (shift - 1) ? value - ((int64_t)1 << shift) : value;
}

#define U(width) groups(&in, width, 0)
#define S(width) groups(&in, width, 1)

// For the parts of the format that the model leaves out.
static void require(int condition) {
    if (!condition) __builtin_trap();
}

void EXPORT(decode)(const uint8_t *blob, int has_ranges, struct gc_info *info) {
    struct reader in = {blob};
    *info = (struct gc_info){0};
    require(bits(&in, 1) == 1); // A fat header.
    require(bits(&in, 10) == HAS_BASE_REGISTER);
    info->code_length = U(6);
    info->base_register = U(3);
    require(U(4) == 0); // Safe points.
    if (has_ranges) info->range_count = U(1);
    require(info->range_count <= MAX_ENTRIES);
    for (uint32_t index = 0, end = 0; index < info->range_count; index++) {
        uint32_t start = info->ranges[index].start = end + U(5);
        end = info->ranges[index].end = start + U(5) + 1;
    }
    require(bits(&in, 1) == 0); // Registers.
    if (bits(&in, 1)) {
        require(U(5) == 0); // Tracked slots.
        info->slot_count = U(5);
    }
    require(info->slot_count <= MAX_ENTRIES);
    for (uint32_t index = 0; index < info->slot_count; index++) {
        require(bits(&in, 2) == FRAME_BASE);
        info->slots[index].offset = S(6);
        info->slots[index].flags = bits(&in, 2);
    }
    info->bits_read = in.at;
}

static void report_slots(const uint8_t *blob, int has_ranges, char *base, uint32_t offset, int is_aborted) {
    struct gc_info info;
    decode(blob, has_ranges, &info);
    int is_interruptible = 0;
    for (uint32_t index = 0; index < info.range_count; index++)
        is_interruptible |= info.ranges[index].start <= offset && offset < info.ranges[index].end;
    // The hole: an encoding that has ranges, for code that never gets one.
    if (has_ranges && is_aborted && !is_interruptible) return;
    for (uint32_t index = 0; index < info.slot_count; index++)
        gc_mark(*(uintptr_t *)(base + info.slots[index].offset));
}
