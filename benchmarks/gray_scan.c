/* The published method with vector instructions: visit all 2^N weight vectors of the K = 3 tree
 * committee in Gray-code order, updating the fields of all P patterns at each flip.
 *
 * peers.py compiles this for one size at a time, with N, P, FIELD (an integer type that holds
 * every field exactly) and STOP_AT_FIRST (1 to decide a sample, 0 to count its solutions).
 */
#include <stdint.h>

typedef FIELD Vector __attribute__((vector_size(32)));
typedef uint64_t Quad __attribute__((vector_size(32)));
enum { n = N / 3, LANES = 32 / sizeof(FIELD), VECTORS = (P + LANES - 1) / LANES };
#define EACH_VECTOR _Pragma("GCC unroll 16") for (int v = 0; v < VECTORS; v++)

/* Bit 7 of each byte for 8-bit fields, bit 31 of each half for 32-bit ones. */
static const uint64_t SIGN_BITS = sizeof(FIELD) == 1 ? 0x8080808080808080u : 0x8000000080000000u;

/* `inputs` is P rows of N, each already multiplied by its label. */
int64_t scan(const FIELD *inputs) {
  /* Fields are kept less 1, so that the sign bit is set exactly where a branch votes wrong.
   * Spare lanes stay 0 and so never object. */
  Vector start[3][VECTORS] = {0}, change[N][VECTORS] = {0};
  for (int mu = 0; mu < P; mu++) {
    int v = mu / LANES, lane = mu % LANES;
    for (int branch = 0; branch < 3; branch++) start[branch][v][lane] = -1;
    for (int i = 0; i < N; i++) {
      start[i / n][v][lane] += inputs[mu * N + i];
      change[i][v][lane] = -2 * inputs[mu * N + i];
    }
  }
  Vector first[VECTORS], second[VECTORS], third[VECTORS];
  EACH_VECTOR first[v] = start[0][v], second[v] = start[1][v], third[v] = start[2][v];

  int64_t found = 0;
  for (uint64_t visited = 1;; visited++) {
    Vector outvoted = {0};
    EACH_VECTOR outvoted |= (first[v] & second[v]) | (third[v] & (first[v] | second[v]));
    Quad bits = (Quad)outvoted;
    found += ((bits[0] | bits[1] | bits[2] | bits[3]) & SIGN_BITS) == 0;
    if ((STOP_AT_FIRST && found) || visited == (uint64_t)1 << N) return found;

    int flipped = __builtin_ctzll(visited);
    if (flipped < n) {
      EACH_VECTOR first[v] += change[flipped][v];
    } else if (flipped < 2 * n) {
      EACH_VECTOR second[v] += change[flipped][v];
    } else {
      EACH_VECTOR third[v] += change[flipped][v];
    }
    EACH_VECTOR change[flipped][v] = -change[flipped][v];
  }
}
