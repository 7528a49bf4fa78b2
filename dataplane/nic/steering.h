/*
 * Which core owns a flow. It is a function of the addresses and ports alone, so
 * all cores agree, whichever queue a packet arrives on. The function is RSS's: a
 * Toeplitz hash picks a slot of a table. A port with RSS is given the same key
 * and table, and then delivers every packet to its owner.
 *
 * The key is one 16-bit word repeated. That makes the hash the same from both
 * ends of a flow, and a function of the exclusive-or of the input's words.
 */
#ifndef DORSAL_STEERING_H
#define DORSAL_STEERING_H

#include "dataplane/tcp/tcp.h"

#define STEERING_SLOTS_MAX 512

/* Never changed once it is made, so any thread may use it. */
struct steering {
    unsigned core_count;
    unsigned slot_count;
    uint16_t slot_of_high_byte[256];
    uint16_t slot_of_low_byte[256];
    uint16_t core_of_slot[STEERING_SLOTS_MAX];
};

/* slot_count is a power of two. */
void steering_init(struct steering *steering, unsigned core_count, unsigned slot_count);

void steering_write_key(uint8_t *key, size_t key_bytes);

static inline unsigned steering_core(const struct steering *steering, uint32_t local_address,
                                     struct tcp_flow flow)
{
    const uint32_t addresses = local_address ^ flow.peer_address;
    const uint16_t word =
        (uint16_t)(addresses >> 16 ^ addresses ^ flow.peer_port ^ flow.local_port);
    return steering->core_of_slot[steering->slot_of_high_byte[word >> 8] ^
                                  steering->slot_of_low_byte[word & 0xff]];
}

#endif
