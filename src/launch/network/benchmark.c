/* Times the network between the nodes that it is started on, as MPI sees it. Every step runs for a
 * set time, not a set count, so that slow and fast links take about as long. Rank 0 prints one JSON
 * object, in lines that each follow MARK. It needs MPI 3. */
#define _POSIX_C_SOURCE 200112L
#include <ctype.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(LAUNCHER_IS_OPEN_MPI) && LAUNCHER_IS_OPEN_MPI != defined(OPEN_MPI)
#error this compiler wrapper belongs to another MPI than the launcher does
#endif

#define MARK "mpick-network: "
/* In seconds: the time given to one size, and to one direction of a link. */
#define SIZE_TIME 0.15
#define STREAM_TIME 0.3
/* A size that takes this long ends the series, since the next would take four times as long. */
#define SLOW_MESSAGE 0.15

enum {
  SMALLEST = 4,
  LARGEST = 4 << 20,
  WINDOW = 4,
  /* Enough to fill 200 Gbit/s where a cloud holds each connection to 10. */
  MOST_STREAMS = 32,
  MOST_ROUNDS = 6,
  MOST_SAMPLES = 100000,
  NAME = 64
};
enum { MORE, LAST };

typedef struct { double median, p99; } Times;
typedef struct { double partner; Times one_way; double bytes_per_second; } Link;

static char *buffer;
static int rank, ranks;
/* Links run between ends: the nodes, or on a single node its first two ranks. */
static int nodes, ends, end, place_in_end, streams;
/* The first rank of each end, in the order of the ends. */
static MPI_Comm leaders;

static void *allocate(size_t bytes) {
  void *memory = NULL;
  if (posix_memalign(&memory, 4096, bytes)) {
    fputs("out of memory\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return memset(memory, 0, bytes);
}

/* A barrier that sleeps, so that ranks with nothing to do do not disturb those that are timed. */
static void rest(void) {
  const struct timespec pause = {0, 2000000};
  MPI_Request request;
  int is_done = 0;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  while (MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done) nanosleep(&pause, NULL);
}

static double longest_since(double start, MPI_Comm among) {
  double elapsed = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, among);
  return elapsed;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Halves of round trips, which only the lower end learns. */
static Times ping_pong(int partner, int bytes) {
  static double samples[MOST_SAMPLES];
  Times times = {0, 0};
  MPI_Status status;
  double start = 0;
  /* The first trip opens the connection, and does not count. */
  int count = -1, tag = MORE;
  if (end > partner) {
    do {
      MPI_Recv(buffer, bytes, MPI_BYTE, partner, MPI_ANY_TAG, leaders, &status);
      MPI_Send(buffer, bytes, MPI_BYTE, partner, MORE, leaders);
    } while (status.MPI_TAG == MORE);
    return times;
  }
  for (; tag == MORE; count++) {
    double sent = MPI_Wtime();
    if (count <= 0) start = sent;
    if (count == MOST_SAMPLES - 1 || sent - start > SIZE_TIME * (count < 4 ? 4 : 1)) tag = LAST;
    MPI_Send(buffer, bytes, MPI_BYTE, partner, tag, leaders);
    MPI_Recv(buffer, bytes, MPI_BYTE, partner, MORE, leaders, &status);
    if (count >= 0) samples[count] = (MPI_Wtime() - sent) / 2;
  }
  qsort(samples, count, sizeof *samples, ascending);
  times.median = samples[(count - 1) / 2];
  times.p99 = samples[count * 99 / 100];
  return times;
}

static void transfer(double volume, int is_sender, int peer, MPI_Comm pair) {
  const int most = LARGEST / WINDOW;
  MPI_Request requests[WINDOW];
  MPI_Status status;
  int slot;
  for (slot = 0; slot < WINDOW; slot++) requests[slot] = MPI_REQUEST_NULL;
  for (slot = 0; volume >= 1; volume -= most, slot = (slot + 1) % WINDOW) {
    int bytes = volume < most ? (int)volume : most;
    MPI_Wait(&requests[slot], &status);
    if (is_sender) MPI_Isend(buffer + slot * most, bytes, MPI_BYTE, peer, 0, pair, &requests[slot]);
    else MPI_Irecv(buffer + slot * most, bytes, MPI_BYTE, peer, 0, pair, &requests[slot]);
  }
  for (slot = 0; slot < WINDOW; slot++) MPI_Wait(&requests[slot], &status);
}

/* Bytes a second from one end to the other, with all their streams at once: the better of two tries
 * that are long enough. The shorter ones before them use up any allowance for bursts. */
static double stream(int is_sender, int peer, MPI_Comm pair) {
  double volume = 1024, best = 0;
  int tries = 0;
  while (tries < 2) {
    double start, elapsed;
    MPI_Barrier(pair);
    start = MPI_Wtime();
    transfer(volume, is_sender, peer, pair);
    MPI_Barrier(pair);
    elapsed = longest_since(start, pair);
    if (elapsed > 0.7 * STREAM_TIME) {
      tries++;
      if (streams * volume / elapsed > best) best = streams * volume / elapsed;
    }
    /* A stall must not leave the second try as small as the first. */
    volume *= elapsed < STREAM_TIME / 4 ? 4 : elapsed < STREAM_TIME ? STREAM_TIME / elapsed : 1;
  }
  return best;
}

/* In one round each end has at most one partner, and as many rounds as ends make every pair. */
static Link measure_link(int round) {
  int partner = (round - end + ends * MOST_ROUNDS) % ends, is_lower = end < partner;
  int takes_part = partner != end && place_in_end < streams;
  Link link = {-1, {0, 0}, 0};
  MPI_Comm pair;
  MPI_Comm_split(MPI_COMM_WORLD, takes_part ? (is_lower ? end : partner) : MPI_UNDEFINED,
                 place_in_end + (is_lower ? 0 : streams), &pair);
  if (takes_part && place_in_end == 0) link.one_way = ping_pong(partner, SMALLEST);
  rest();
  if (takes_part) {
    int peer = place_in_end + (is_lower ? streams : 0);
    double out = stream(is_lower, peer, pair), back = stream(!is_lower, peer, pair);
    link.bytes_per_second = out < back ? out : back;
    if (is_lower) link.partner = partner;
    MPI_Comm_free(&pair);
  }
  rest();
  return link;
}

/* Leaves the ends of the fastest link in `fastest`. */
static void report_links(int fastest[2]) {
  Link *links = allocate(ends * sizeof *links);
  double most = 0;
  int round, i;
  if (rank == 0) puts(MARK "\"links\": [");
  for (round = 1; round <= ends && round <= MOST_ROUNDS; round++) {
    Link own = measure_link(round);
    if (place_in_end == 0) MPI_Gather(&own, 4, MPI_DOUBLE, links, 4, MPI_DOUBLE, 0, leaders);
    for (i = 0; rank == 0 && i < ends; i++) {
      const Link *link = &links[i];
      if (link->partner < 0) continue;
      printf(MARK "%s{\"ends\": [%d, %d], \"latency_us\": %.3f, \"jitter_us\": %.3f, \"gbps\": %.4g}\n",
             most > 0 ? "," : "", i, (int)link->partner, 1e6 * link->one_way.median,
             1e6 * (link->one_way.p99 - link->one_way.median), 8e-9 * link->bytes_per_second);
      if (link->bytes_per_second > most) {
        most = link->bytes_per_second;
        fastest[0] = i;
        fastest[1] = (int)link->partner;
      }
    }
  }
  if (rank == 0) puts(MARK "],");
  MPI_Bcast(fastest, 2, MPI_INT, 0, MPI_COMM_WORLD);
  free(links);
}

static double one_way_time(const int between[2], int bytes) {
  double time = 0;
  if (place_in_end == 0 && (end == between[0] || end == between[1]))
    time = ping_pong(between[0] + between[1] - end, bytes).median;
  rest();
  MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return time;
}

/* The mean over a batch, on the rank that takes longest. The first batch only warms up. */
static double allreduce_time(int bytes) {
  int count = 1, is_warm = 0, i;
  for (;; is_warm = 1) {
    double start, elapsed;
    MPI_Barrier(MPI_COMM_WORLD);
    start = MPI_Wtime();
    for (i = 0; i < count; i++)
      MPI_Allreduce(MPI_IN_PLACE, buffer, bytes / sizeof(float), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    elapsed = longest_since(start, MPI_COMM_WORLD);
    if (elapsed < SIZE_TIME / 2) count *= 2;
    else if (is_warm) return elapsed / count;
  }
}

static void report_sizes(const int between[2]) {
  double one_way = 0, allreduce = 0;
  int bytes;
  if (rank == 0) puts(MARK "\"sizes\": [");
  for (bytes = SMALLEST; bytes <= LARGEST && one_way < SLOW_MESSAGE; bytes *= 4) {
    int has_allreduce = allreduce < SLOW_MESSAGE;
    one_way = one_way_time(between, bytes);
    if (has_allreduce) allreduce = allreduce_time(bytes);
    if (rank != 0) continue;
    printf(MARK "%s{\"bytes\": %d, \"one_way_us\": %.3f", bytes > SMALLEST ? "," : "", bytes, 1e6 * one_way);
    if (has_allreduce) printf(", \"allreduce_us\": %.3f", 1e6 * allreduce);
    puts("}");
  }
  if (rank == 0) puts(MARK "]}");
}

static void report_hosts(void) {
  char name[MPI_MAX_PROCESSOR_NAME + NAME] = "", *names = allocate((size_t)ends * NAME);
  int length, i;
  MPI_Get_processor_name(name, &length);
  for (i = 0; i < length; i++)
    if (!isalnum((unsigned char)name[i]) && !strchr(".-", name[i])) name[i] = '_';
  name[NAME - 1] = 0;
  if (place_in_end == 0) MPI_Gather(name, NAME, MPI_CHAR, names, NAME, MPI_CHAR, 0, leaders);
  if (rank == 0) {
    printf(MARK "{\"nodes\": %d, \"ranks\": %d, \"streams\": %d, \"hosts\": [\n", nodes, ranks, streams);
    for (i = 0; i < ends; i++) printf(MARK "%s\"%s\"\n", i ? "," : "", names + (size_t)i * NAME);
    puts(MARK "],");
  }
  free(names);
}

static void find_ends(void) {
  MPI_Comm node;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &place_in_end);
  MPI_Comm_size(node, &streams);
  nodes = place_in_end == 0;
  MPI_Allreduce(MPI_IN_PLACE, &nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &streams, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (streams > MOST_STREAMS) streams = MOST_STREAMS;
  ends = nodes > 1 ? nodes : 2;
  if (nodes == 1) {
    place_in_end = rank > 1;
    streams = 1;
  }
  MPI_Comm_split(MPI_COMM_WORLD, place_in_end == 0 ? 0 : MPI_UNDEFINED, rank, &leaders);
  if (place_in_end == 0) MPI_Comm_rank(leaders, &end);
  if (nodes > 1) MPI_Bcast(&end, 1, MPI_INT, 0, node);
  MPI_Comm_free(&node);
}

int main(int count, char **words) {
  int fastest[2] = {0, 1};
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks < 2) {
    fputs("this rank is alone; start two or more, with the launcher of the compiler wrapper's MPI\n", stderr);
    MPI_Finalize();
    return 1;
  }
  buffer = allocate(LARGEST);
  find_ends();
  report_hosts();
  report_links(fastest);
  report_sizes(fastest);
  fflush(stdout);
  MPI_Finalize();
  return 0;
}
