/* netCDF's types of numbers, and their conversion to and from doubles. */
#include "dataset/types.h"

#include <string.h>

#define FOR_EACH_INTEGER(DO)                  \
  DO(NC_BYTE, int8_t, INT8_MIN, INT8_MAX)     \
  DO(NC_UBYTE, uint8_t, 0, UINT8_MAX)         \
  DO(NC_SHORT, int16_t, INT16_MIN, INT16_MAX) \
  DO(NC_USHORT, uint16_t, 0, UINT16_MAX)      \
  DO(NC_INT, int32_t, INT32_MIN, INT32_MAX)   \
  DO(NC_UINT, uint32_t, 0, UINT32_MAX)        \
  DO(NC_INT64, int64_t, INT64_MIN, INT64_MAX) \
  DO(NC_UINT64, uint64_t, 0, UINT64_MAX)

size_t type_bytes(nc_type type) {
  static const size_t bytes[NC_STRING] = {
      [NC_BYTE] = 1, [NC_UBYTE] = 1, [NC_CHAR] = 1,  [NC_SHORT] = 2,  [NC_USHORT] = 2, [NC_INT] = 4,
      [NC_UINT] = 4, [NC_FLOAT] = 4, [NC_INT64] = 8, [NC_UINT64] = 8, [NC_DOUBLE] = 8};
  return type >= 0 && type < NC_STRING ? bytes[type] : 0;
}

/* Each block is copied before it is converted, since the doubles may take its place. */
#define WIDEN(code, ctype, ...)                                                            \
  case code:                                                                               \
    for (int64_t first = 0; first < count; first += BLOCK) {                               \
      ctype block[BLOCK];                                                                  \
      int64_t length = count - first < BLOCK ? count - first : BLOCK;                      \
      memcpy(block, (const char *)stored + first * sizeof *block, length * sizeof *block); \
      for (int64_t i = 0; i < length; i++) doubles[first + i] = (double)block[i];          \
    }                                                                                      \
    break;

void widen_numbers(nc_type type, const void *stored, int64_t count, double *doubles) {
  enum { BLOCK = 1024 };
  switch (type) {
    FOR_EACH_INTEGER(WIDEN)
    WIDEN(NC_FLOAT, float, )
    default:
      if (stored != doubles) memcpy(doubles, stored, count * sizeof *doubles);
  }
}

/* As a double, the greatest integer of 64 bits is one more than its type holds. */
#define NARROW(code, ctype, least, greatest)                                                    \
  case code:                                                                                    \
    for (int64_t i = 0; i < count; i++) {                                                       \
      if (!(doubles[i] >= (double)(least) && doubles[i] <= (double)(greatest))) return false;   \
      ((ctype *)stored)[i] = doubles[i] == (double)(greatest) ? (greatest) : (ctype)doubles[i]; \
    }                                                                                           \
    break;

bool narrow_numbers(nc_type type, const double *doubles, int64_t count, void *stored) {
  switch (type) {
    FOR_EACH_INTEGER(NARROW)
    case NC_FLOAT:
      for (int64_t i = 0; i < count; i++) ((float *)stored)[i] = (float)doubles[i];
      break;
    default: memcpy(stored, doubles, count * sizeof *doubles);
  }
  return true;
}
