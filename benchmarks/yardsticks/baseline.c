/* Hand-written, single-threaded C yardsticks. docs/speed.md defines the workloads.
 * Build: cc -O3 -march=native baseline.c -lm */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SWAP(T, a, b) do { T t_ = a; a = b; b = t_; } while (0)

typedef struct { int agents; double seconds, check; } Result;

/* Eight headings in turning order: adding 2 is a quarter turn. */
static const int DX[8] = {1, 1, 0, -1, -1, -1, 0, 1};
static const int DY[8] = {0, 1, 1, 1, 0, -1, -1, -1};

/* A 64-bit linear congruential generator, the same as Rng in astar_plain.py. */
static uint64_t rng = 1;
static double uniform(void) {
    rng = rng * 6364136223846793005u + 1442695040888963407u;
    return (double)(rng >> 11) * 0x1p-53;
}
static int below(int n) { return (int)(uniform() * n); }

static double cpu(void) { return (double)clock() / CLOCKS_PER_SEC; }
static int wrap(int v, int side) { return v < 0 ? v + side : v >= side ? v - side : v; }

/* Zeroed memory that lives until the process exits. */
static void *zeros(size_t count, size_t size) {
    void *p = calloc(count, size);
    if (!p) { perror("calloc"); exit(1); }
    return p;
}

/* ---- life: a byte per cell, inside a border that mirrors the opposite edges ---- */

static void life_tick(uint8_t *restrict now, uint8_t *restrict next, int side) {
    int w = side + 2;
    for (int y = 1; y <= side; y++) {
        now[y * w] = now[y * w + side];
        now[y * w + side + 1] = now[y * w + 1];
    }
    memcpy(now, now + side * w, w);
    memcpy(now + (side + 1) * w, now + w, w);
    /* One flat run, so it vectorises; the next tick overwrites the border cells. */
    for (int i = w + 1; i < (side + 1) * w - 1; i++) {
        uint8_t n = now[i - w - 1] + now[i - w] + now[i - w + 1] + now[i - 1] +
                    now[i + 1] + now[i + w - 1] + now[i + w] + now[i + w + 1];
        next[i] = (n == 3) | ((n == 2) & now[i]);
    }
}

static Result life(int n, int ticks) {
    int side = lround(sqrt(n)), w = side + 2, live = 0;
    uint8_t *now = zeros(w * w, 1), *next = zeros(w * w, 1);
    for (int y = 1; y <= side; y++)
        for (int x = 1; x <= side; x++) now[y * w + x] = uniform() < 0.3;
    double start = cpu();
    for (int t = 0; t < ticks; t++) {
        life_tick(now, next, side);
        SWAP(uint8_t *, now, next);
    }
    double seconds = cpu() - start;
    for (int y = 1; y <= side; y++)
        for (int x = 1; x <= side; x++) live += now[y * w + x];
    return (Result){side * side, seconds, (double)live / (side * side)};
}

/* ---- runaway: each cell holds TAKEN, or the number of agents asking for it ---- */

static Result runaway(int n, int ticks) {
    enum { TAKEN = 255 };
    typedef struct { int x, y, heading, wish; } Runner;
    int side = lround(sqrt(n / 0.1)), refused = 0;
    uint8_t *grid = zeros(side * side, 1);
    Runner *all = zeros(n, sizeof *all);
    for (Runner *a = all; a < all + n; a++) {
        do { a->x = below(side); a->y = below(side); } while (grid[a->y * side + a->x]);
        grid[a->y * side + a->x] = TAKEN;
        a->heading = below(8);
    }
    double start = cpu();
    for (int t = 0; t < ticks; t++) {
        for (Runner *a = all; a < all + n; a++) {
            int c = wrap(a->y + DY[a->heading], side) * side + wrap(a->x + DX[a->heading], side);
            int vacant = grid[c] != TAKEN;
            a->wish = vacant ? c : -1;
            grid[c] += vacant;
        }
        refused = 0;
        for (Runner *a = all; a < all + n; a++) {
            /* A fair lottery: with k askers still to draw, this one wins with chance 1/k. */
            int k = a->wish < 0 ? TAKEN : grid[a->wish];
            if (k == 1 || (k != TAKEN && below(k) == 0)) {
                grid[a->y * side + a->x] = 0;
                grid[a->wish] = TAKEN;
                a->x = wrap(a->x + DX[a->heading], side);
                a->y = wrap(a->y + DY[a->heading], side);
            } else {
                if (k != TAKEN) grid[a->wish]--;
                a->heading = (a->heading + 2) % 8;
                refused++;
            }
        }
    }
    return (Result){n, cpu() - start, (double)refused / n};
}

/* ---- boids: counting-sorted into bins every tick, so neighbours are close in memory ---- */

typedef struct { double x, y, hx, hy; } Boid;

static int bin_of(const Boid *b, double scale, int bins) {
    return wrap((int)(b->y * scale), bins) * bins + wrap((int)(b->x * scale), bins);
}
static double fold(double v, double side) { return v < 0 ? v + side : v >= side ? v - side : v; }

/* `near` holds every boid in the 3x3 bins around `me`, `me` included. Returns neighbours seen. */
static int steer(Boid me, const Boid *near, int count, double side, Boid *out) {
    double fx = -0.05 * me.hx, fy = -0.05 * me.hy; /* cancels meeting itself below */
    int seen = -1;
    for (const Boid *o = near; o < near + count; o++) {
        static const double PULL[] = {0, 0.03, 0.03 - 0.015}, ALIGN[] = {0, 0.05, 0.05};
        double dx = o->x - me.x, dy = o->y - me.y, d2 = dx * dx + dy * dy;
        int zone = (d2 < 100) + (d2 < 4); /* a table, as these branches are unpredictable */
        fx += PULL[zone] * dx + ALIGN[zone] * o->hx;
        fy += PULL[zone] * dy + ALIGN[zone] * o->hy;
        seen += zone > 0;
    }
    double m = seen > 0 ? seen : 1, hx = me.hx + fx / m, hy = me.hy + fy / m;
    double norm = sqrt(hx * hx + hy * hy);
    hx /= norm, hy /= norm;
    *out = (Boid){fold(me.x + hx, side), fold(me.y + hy, side), hx, hy};
    return seen;
}

static Result boids(int n, int ticks) {
    double side = round(sqrt(n / 0.02));
    int bins = (int)(side / 10), *first = zeros(bins * bins + 1, sizeof *first);
    Boid *all = zeros(n, sizeof *all), *sorted = zeros(n, sizeof *all), *near = zeros(n, sizeof *all);
    long seen = 0;
    for (int i = 0; i < n; i++) {
        double x = uniform() * side, y = uniform() * side, angle = uniform() * 2 * M_PI;
        all[i] = (Boid){x, y, cos(angle), sin(angle)};
    }
    double scale = bins / side, start = cpu();
    for (int t = 0; t < ticks; t++) {
        memset(first, 0, (bins * bins + 1) * sizeof *first);
        for (int i = 0; i < n; i++) first[bin_of(&all[i], scale, bins)]++;
        for (int b = 0; b < bins * bins; b++) first[b + 1] += first[b];
        for (int i = 0; i < n; i++) sorted[--first[bin_of(&all[i], scale, bins)]] = all[i];
        seen = 0;
        for (int by = 0, b = 0; by < bins; by++)
            for (int bx = 0; bx < bins; bx++, b++) {
                if (first[b] == first[b + 1]) continue;
                int count = 0;
                for (int y = by - 1; y <= by + 1; y++)
                    for (int x = bx - 1, run; x <= bx + 1; x += run) {
                        run = bx > 0 && bx < bins - 1 ? 3 : 1; /* adjacent bins, unless wrapping */
                        int wx = wrap(x, bins), wy = wrap(y, bins), c = wy * bins + wx;
                        double sx = (x - wx) / scale, sy = (y - wy) / scale;
                        for (Boid *o = sorted + first[c]; o < sorted + first[c + run]; o++)
                            near[count++] = (Boid){o->x + sx, o->y + sy, o->hx, o->hy};
                    }
                for (int i = first[b]; i < first[b + 1]; i++)
                    seen += steer(sorted[i], near, count, side, &all[i]);
            }
    }
    return (Result){n, cpu() - start, (double)seen / n};
}

/* ---- chladni ---- */

static double amplitude(double x, double y) {
    return fabs(cos(2 * M_PI * x) * cos(3 * M_PI * y) - cos(3 * M_PI * x) * cos(2 * M_PI * y));
}
static double reflect(double v) { return v < 0 ? -v : v > 1 ? 2 - v : v; }

static Result chladni(int n, int ticks) {
    double *x = zeros(n, sizeof *x), *y = zeros(n, sizeof *y), total = 0;
    for (int i = 0; i < n; i++) x[i] = uniform(), y[i] = uniform();
    double start = cpu();
    for (int t = 0; t < ticks; t++)
        for (int i = 0; i < n; i++) {
            double kick = 0.05 * amplitude(x[i], y[i]);
            x[i] = reflect(x[i] + (2 * uniform() - 1) * kick);
            y[i] = reflect(y[i] + (2 * uniform() - 1) * kick);
        }
    double seconds = cpu() - start;
    for (int i = 0; i < n; i++) total += amplitude(x[i], y[i]);
    return (Result){n, seconds, total / n};
}

/* ---- astar: binary heap with lazy deletion, on a grid with a blocked border ---- */

enum { SIDE = 64, W = SIDE + 2, CELLS = W * W };
typedef struct { double f; int cell; } Entry;
static uint8_t passable[CELLS];
static int region[CELLS], queued;
static Entry heap[8 * CELLS];

static void push(Entry e) {
    int i = queued++;
    for (; i && e.f < heap[(i - 1) / 2].f; i = (i - 1) / 2) heap[i] = heap[(i - 1) / 2];
    heap[i] = e;
}

static int pop(void) {
    int top = heap[0].cell, i = 0;
    Entry last = heap[--queued];
    for (int child; (child = 2 * i + 1) < queued; i = child) {
        child += heap[child + 1].f < heap[child].f; /* heap[queued] is still `last` */
        if (last.f <= heap[child].f) break;
        heap[i] = heap[child];
    }
    heap[i] = last;
    return top;
}

/* Returns the length of a shortest path; `parent` leads back along it from the goal. */
static double plan(int start, int goal, int parent[CELLS]) {
    double cost[CELLS];
    uint8_t closed[CELLS] = {0};
    for (int c = 0; c < CELLS; c++) cost[c] = INFINITY;
    cost[start] = 0, parent[start] = -1, queued = 0;
    push((Entry){0, start});
    while (queued) {
        int c = pop();
        if (c == goal) break;
        if (closed[c]) continue;
        closed[c] = 1;
        for (int k = 0; k < 8; k++) {
            int to = c + DY[k] * W + DX[k];
            double g = cost[c] + (k % 2 ? M_SQRT2 : 1);
            if (passable[to] & passable[c + DX[k]] & passable[c + DY[k] * W] & (g < cost[to])) {
                int dx = to % W - goal % W, dy = to / W - goal / W;
                cost[to] = g, parent[to] = c;
                push((Entry){g + sqrt(dx * dx + dy * dy), to});
            }
        }
    }
    return cost[goal];
}

static void flood(int c, int label) {
    if (!passable[c] || region[c]) return;
    region[c] = label;
    for (int k = 0; k < 8; k += 2) flood(c + DY[k] * W + DX[k], label);
}

static int random_cell(void) {
    int x = below(SIDE), y = below(SIDE);
    return (y + 1) * W + x + 1;
}

static int astar(int plans) {
    static volatile int last_step; /* keeps the compiler from discarding the paths */
    int *from = zeros(plans, sizeof *from), *to = zeros(plans, sizeof *to), parent[CELLS];
    for (int y = 1; y <= SIDE; y++)
        for (int x = 1; x <= SIDE; x++) passable[y * W + x] = uniform() >= 0.2;
    for (int c = 0; c < CELLS; c++) flood(c, c);
    for (int i = 0; i < plans; i++) {
        do { from[i] = random_cell(); to[i] = random_cell(); }
        while (from[i] == to[i] || !region[from[i]] || region[from[i]] != region[to[i]]);
    }
    double total = 0, start = cpu();
    for (int i = 0; i < plans; i++) {
        total += plan(from[i], to[i], parent);
        for (int c = to[i]; c != from[i]; c = parent[c]) last_step = c;
    }
    double seconds = cpu() - start;
    (void)last_step;
    printf("{\"model\": \"astar\", \"plans\": %d, \"cpu_seconds\": %.6f, "
           "\"microseconds_per_plan\": %.2f, \"check\": %.3f}\n",
           plans, seconds, 1e6 * seconds / plans, total);
    return 0;
}

/* A whole number from 1 to 100 million, or 0 if the text is anything else. */
static int count_arg(const char *text) {
    char *end;
    long v = strtol(text, &end, 10);
    return *end || v < 1 || v > 100000000 ? 0 : (int)v;
}

int main(int argc, char **argv) {
    static const struct { const char *name; Result (*run)(int, int); } models[] = {
        {"life", life}, {"runaway", runaway}, {"boids", boids}, {"chladni", chladni}};
    int n = argc > 2 ? count_arg(argv[2]) : 0, ticks = argc == 4 ? count_arg(argv[3]) : 0;
    if (argc == 3 && n && !strcmp(argv[1], "astar")) return astar(n);
    for (int m = 0; m < 4 && n >= 20 && ticks; m++) {
        if (strcmp(argv[1], models[m].name)) continue;
        Result r = models[m].run(n, ticks);
        printf("{\"model\": \"%s\", \"agents\": %d, \"ticks\": %d, \"cpu_seconds\": %.6f, "
               "\"steps_per_second\": %.0f, \"check\": %.6f}\n", argv[1], r.agents, ticks,
               r.seconds, (double)r.agents * ticks / fmax(r.seconds, 1e-6), r.check);
        return 0;
    }
    fprintf(stderr, "usage: %s life|runaway|boids|chladni N TICKS  (N >= 20)\n"
                    "       %s astar PLANS\n", argv[0], argv[0]);
    return 2;
}
