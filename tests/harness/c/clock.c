/* Preloaded into a server, this sets its wall clock from the file named by RL_CLOCK_FILE.
 * The file holds two 64-bit numbers of microseconds: the time at which the clock stands still,
 * or 0 if it runs, and an offset. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *setting;

__attribute__((constructor)) static void map_setting(void) {
    int file = open(getenv("RL_CLOCK_FILE"), O_RDONLY);
    void *mapped = mmap(NULL, 2 * sizeof(int64_t), PROT_READ, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) abort();
    close(file);
    setting = mapped;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    if (setting && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)) {
        int64_t real = now->tv_sec * 1000000 + now->tv_nsec / 1000;
        int64_t micros = (setting[0] ? setting[0] : real) + setting[1];
        now->tv_sec = micros / 1000000;
        now->tv_nsec = micros % 1000000 * 1000;
    }
    return status;
}

int gettimeofday(struct timeval *now, void *zone) {
    struct timespec exact;
    if (zone) syscall(SYS_gettimeofday, NULL, zone);
    clock_gettime(CLOCK_REALTIME, &exact);
    now->tv_sec = exact.tv_sec;
    now->tv_usec = exact.tv_nsec / 1000;
    return 0;
}

time_t time(time_t *copy) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (copy) *copy = now.tv_sec;
    return now.tv_sec;
}

/* Between readings of the wall clock, Valkey counts on with the processor's timer if this file
 * says that it is steady. A stopped clock would creep by up to a millisecond. */
FILE *fopen64(const char *path, const char *mode) {
    FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen64");
    return real(strcmp(path, "/proc/cpuinfo") ? path : "/dev/null", mode);
}
