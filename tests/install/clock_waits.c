// Looks up glibc 2.30's waits as a portable program does, and prints "waited" for each that lasts until its deadline.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

static struct timespec soon(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  const long nanoseconds = time.tv_nsec + 20000000;
  return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static void report(int error, clockid_t clock, struct timespec until) {
  struct timespec now;
  clock_gettime(clock, &now);
  const double late_s = (double)(now.tv_sec - until.tv_sec) + 1e-9 * (double)(now.tv_nsec - until.tv_nsec);
  puts(error == ETIMEDOUT && late_s >= 0 ? "waited" : "ended early");
}

static void wait_on_condition(clockid_t own, clockid_t given) {
  int (*wait)(pthread_cond_t*, pthread_mutex_t*, clockid_t, const struct timespec*) =
      dlsym(RTLD_DEFAULT, "pthread_cond_clockwait");
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, own);
  pthread_cond_t condition;
  pthread_cond_init(&condition, &attributes);
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  const struct timespec until = soon(given);
  report(wait(&condition, &mutex, given, &until), given, until);
}

int main(void) {
  int (*wait)(sem_t*, clockid_t, const struct timespec*) = dlsym(RTLD_DEFAULT, "sem_clockwait");
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  const struct timespec until = soon(CLOCK_MONOTONIC);
  report(wait(&semaphore, CLOCK_MONOTONIC, &until) == 0 ? 0 : errno, CLOCK_MONOTONIC, until);
  wait_on_condition(CLOCK_REALTIME, CLOCK_MONOTONIC);
  wait_on_condition(CLOCK_MONOTONIC, CLOCK_REALTIME);
}
