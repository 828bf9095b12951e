#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

// What came with glibc 2.30. The wheel is built against 2.28, and runs on that and on every later one.

#if !__GLIBC_PREREQ(2, 30)
inline pid_t gettid() { return static_cast<pid_t>(syscall(SYS_gettid)); }
extern "C" int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* until);
extern "C" int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                      const timespec* until);
#endif
