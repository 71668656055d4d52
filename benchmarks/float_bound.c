/* A floating-point branch and bound for the perceptron. Rounding could cut a solution off, so it
 * is not exact. peers.py compiles it, and it takes up to 64 patterns of up to 96 inputs.
 *
 * Take multipliers lambda >= 0 for the patterns, and let pull_i = lambda . (input i). Then no choice
 * of the free weights gives lambda . fields more than
 *
 *     slack = lambda . (fields of the fixed weights) + sum of |pull_i| over the free weights.
 *
 * So a negative slack ends a node, and a weight with 2 |pull_i| > slack must follow its pull. The
 * multipliers are the shortfalls of real-valued weights, which two gradient steps a node improve.
 */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { LANES = 64, MAX_N = 96, GRADIENT_STEPS = 2 };
#define EACH_PATTERN for (int mu = 0; mu < LANES; mu++)

typedef struct {
  _Alignas(64) float of[LANES];
} Fields;

typedef struct {
  Fields fixed, relaxed; /* of the fixed weights alone, and with the real-valued free ones */
  float value[MAX_N];    /* the first `free` are real, and the others are fixed at +1 or -1 */
  uint8_t input[MAX_N];  /* whose weight each value is */
  int free;
} Node;

static Fields columns[MAX_N];
static float wanted_field, step_size;
static Node solution;

static float dot(const Fields *first, const Fields *second) {
  float sum = 0;
  EACH_PATTERN sum += first->of[mu] * second->of[mu];
  return sum;
}

static void add_input(Fields *restrict fields, int input, float weight) {
  EACH_PATTERN fields->of[mu] += weight * columns[input].of[mu];
}

/* The last free weight takes the place of this one. */
static void fix(Node *node, int place, float sign) {
  int input = node->input[place], last = --node->free;
  add_input(&node->fixed, input, sign);
  add_input(&node->relaxed, input, sign - node->value[place]);
  node->input[place] = node->input[last], node->value[place] = node->value[last];
  node->input[last] = input, node->value[last] = sign;
}

static float slack_and_pulls(const Node *node, float *restrict pull) {
  Fields lambda;
  EACH_PATTERN lambda.of[mu] = fmaxf(wanted_field - node->relaxed.of[mu], 0);
  float slack = dot(&lambda, &node->fixed);
  for (int place = 0; place < node->free; place++) {
    pull[place] = dot(&lambda, &columns[node->input[place]]);
    slack += fabsf(pull[place]);
  }
  return slack;
}

/* Gradient steps with momentum, within the cube. Returns the last slack. */
static float tighten(Node *node, float *restrict pull) {
  float velocity[MAX_N] = {0}, slack = slack_and_pulls(node, pull);
  for (int step = 0; step < GRADIENT_STEPS && slack >= 0; step++) {
    for (int place = 0; place < node->free; place++) {
      float old = node->value[place], new = old + step_size * pull[place] + velocity[place] / 2;
      node->value[place] = fminf(fmaxf(new, -1), 1);
      velocity[place] = node->value[place] - old;
      if (velocity[place] != 0) add_input(&node->relaxed, node->input[place], velocity[place]);
    }
    slack = slack_and_pulls(node, pull);
  }
  return slack;
}

static bool search(Node *node) {
  while (node->free) {
    float pull[MAX_N], slack = tighten(node, pull);
    if (slack < 0) return false;
    int were_free = node->free;
    for (int place = were_free - 1; place >= 0 && slack > 0; place--)
      if (2 * fabsf(pull[place]) > slack) fix(node, place, pull[place] > 0 ? 1 : -1);
    if (node->free < were_free) continue;

    /* Branch on the strongest pull, and follow it first: solutions are likelier there. */
    int strongest = 0;
    for (int place = 1; place < node->free; place++)
      if (fabsf(pull[place]) > fabsf(pull[strongest])) strongest = place;
    float sign = pull[strongest] > 0 ? 1 : -1;
    Node child = *node;
    fix(&child, strongest, sign);
    if (search(&child)) return true;
    fix(node, strongest, -sign);
  }
  EACH_PATTERN if (node->fixed.of[mu] <= 0) return false;
  solution = *node;
  return true;
}

/* `inputs` is P rows of N, of about unit size, each already multiplied by its label. Every
 * field must exceed `least`, which for whole inputs may be just under 1. */
bool decide(const float *inputs, int P, int N, float least, bool *is_plus) {
  wanted_field = 0.06f * sqrtf(N), step_size = 0.9f / P;
  Node root = {.free = N};
  for (int i = 0; i < N; i++) {
    root.input[i] = i;
    EACH_PATTERN columns[i].of[mu] = mu < P ? inputs[mu * N + i] : 0;
  }
  /* Spare lanes are patterns that no weights can fail. */
  EACH_PATTERN root.fixed.of[mu] = root.relaxed.of[mu] = mu < P ? -least : 1e6;
  if (!search(&root)) return false;
  for (int place = 0; place < N; place++) is_plus[solution.input[place]] = solution.value[place] > 0;
  return true;
}
