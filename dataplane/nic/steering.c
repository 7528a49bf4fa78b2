#include "dataplane/nic/steering.h"

#define KEY_WORD 0x6d5aU

/* Each set bit of the input adds in the 32 bits of the key that start at its position. */
static uint32_t toeplitz_hash(unsigned word)
{
    const uint64_t key = KEY_WORD * UINT64_C(0x0001000100010001);
    uint32_t hash = 0;
    for (unsigned position = 0; position < 16; position++)
        if (word & (0x8000U >> position))
            hash ^= (uint32_t)(key >> (32 - position));
    return hash;
}

void steering_init(struct steering *steering, unsigned core_count, unsigned slot_count)
{
    steering->core_count = core_count;
    steering->slot_count = slot_count;
    for (unsigned byte = 0; byte < 256; byte++) {
        steering->slot_of_high_byte[byte] = (uint16_t)(toeplitz_hash(byte << 8) % slot_count);
        steering->slot_of_low_byte[byte] = (uint16_t)(toeplitz_hash(byte) % slot_count);
    }
    for (unsigned slot = 0; slot < slot_count; slot++)
        steering->core_of_slot[slot] = (uint16_t)(slot % core_count);
}

void steering_write_key(uint8_t *key, size_t key_bytes)
{
    for (size_t i = 0; i < key_bytes; i++)
        key[i] = i % 2 == 0 ? KEY_WORD >> 8 : KEY_WORD & 0xff;
}
