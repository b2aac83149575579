/* Grows a run of bytes by doubling its room. */
#include "observations/bytes.h"

#include <string.h>

void add_bytes(struct context *ctx, struct bytes *bytes, const void *from, int64_t count) {
  if (bytes->count + count >= bytes->room) {
    int64_t room = 2 * (bytes->count + count + 1);
    char *items = allocate(ctx, room, 1);
    if (bytes->count) memcpy(items, bytes->items, bytes->count);
    release(bytes->items);
    bytes->items = items;
    bytes->room = room;
  }

  memcpy(bytes->items + bytes->count, from, count);
  bytes->count += count;
}
