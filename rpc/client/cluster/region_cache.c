#include "rpc/client/cluster/region_cache.h"

#include <stdlib.h>

#include "base/memory.h"

static bool starts_by(const struct client_location *location, struct client_place place)
{
    const int order = span_compare(location->start_key, place.row);
    return place.is_before ? place.row.len == 0 || order < 0 : order <= 0;
}

bool client_location_covers(const struct client_location *location, struct client_place place)
{
    const int order = span_compare(place.row, location->end_key);
    const bool ends_after = place.is_before ? place.row.len > 0 && order <= 0 : order < 0;
    return starts_by(location, place) && (location->end_key.len == 0 || ends_after);
}

struct client_location *client_location_hold(struct client_location *location)
{
    if (location != NULL)
        location->holder_count++;
    return location;
}

void client_location_release(struct client_location *location)
{
    if (location != NULL && --location->holder_count == 0)
        free(location);
}

static size_t count_starting_by(const struct client_region_cache *cache, struct client_place place)
{
    size_t low = 0;
    for (size_t high = cache->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (starts_by(cache->locations[middle], place))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct client_location *client_region_cache_find(const struct client_region_cache *cache,
                                                 struct client_place place)
{
    const size_t count = count_starting_by(cache, place);
    return count > 0 && client_location_covers(cache->locations[count - 1], place)
               ? cache->locations[count - 1]
               : NULL;
}

static void remove_range(struct client_region_cache *cache, size_t first, size_t end)
{
    if (first == end)
        return;
    for (size_t i = first; i < end; i++) {
        cache->locations[i]->is_stale = true;
        client_location_release(cache->locations[i]);
    }
    memmove(cache->locations + first, cache->locations + end,
            (cache->count - end) * sizeof *cache->locations);
    cache->count -= end - first;
}

static struct client_location *copy_location(const struct client_location *seen)
{
    struct client_location *copy =
        memory_alloc(1, sizeof *copy + seen->name.len + seen->start_key.len + seen->end_key.len);
    *copy = *seen;
    copy->is_stale = false;
    copy->holder_count = 1;
    uint8_t *out = (uint8_t *)(copy + 1);
    struct span *keys[] = { &copy->name, &copy->start_key, &copy->end_key };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct span original = *keys[i];
        keys[i]->ptr = out;
        out = span_put(out, original);
    }
    return copy;
}

void client_region_cache_add(struct client_region_cache *cache, const struct client_location *seen)
{
    const struct client_place start = { .row = seen->start_key };
    const struct client_place end = { .row = seen->end_key, .is_before = true };
    const size_t first =
        count_starting_by(cache, start) - (client_region_cache_find(cache, start) != NULL);
    remove_range(cache, first, count_starting_by(cache, end));

    cache->locations = memory_resize(cache->locations, ++cache->count, sizeof *cache->locations);
    memmove(cache->locations + first + 1, cache->locations + first,
            (cache->count - 1 - first) * sizeof *cache->locations);
    cache->locations[first] = copy_location(seen);
}

void client_region_cache_forget(struct client_region_cache *cache, struct client_location *location)
{
    if (location->is_stale)
        return;
    const size_t end =
        count_starting_by(cache, (struct client_place){ .row = location->start_key });
    remove_range(cache, end - 1, end);
}

void client_region_cache_release(struct client_region_cache *cache)
{
    remove_range(cache, 0, cache->count);
    free(cache->locations);
}
